// An extension that shares the extension host with pgplumb, and logs each time that the host is held up.
import { createWriteStream } from 'node:fs';

const WORTH_LOGGING_MS = 3;

export function activate() {
  const log = createWriteStream(process.env.STOPWATCH_LOG, { flags: 'a' });
  let [tick, cpu] = [performance.now(), process.threadCpuUsage()];
  setInterval(() => {
    const ms = performance.now() - tick;
    const { user, system } = process.threadCpuUsage(cpu);
    if (ms > WORTH_LOGGING_MS) log.write(`${Date.now()} ${ms} ${(user + system) / 1000}\n`);
    [tick, cpu] = [performance.now(), process.threadCpuUsage()];
  }, 1);
}
