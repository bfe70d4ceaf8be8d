// Packages the stopwatch extension, and reads its log.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { REPOSITORY, runProgram } from '../../../test/lab/processes';

export interface Stall {
  ms: number;
  /** The part for which the host's thread was on a CPU. The rest is the machine's doing. */
  cpuMs: number;
}

export interface Stopwatch {
  vsix: string;
  env: NodeJS.ProcessEnv;
  stallsDuring(work: () => Promise<void>): Promise<Stall[]>;
}

export async function packageStopwatch(folder: string): Promise<Stopwatch> {
  const [vsix, log] = [path.join(folder, 'stopwatch.vsix'), path.join(folder, 'stopwatch.log')];
  const flags = ['--no-dependencies', '--allow-missing-repository', '--skip-license', '--out', vsix];
  await runProgram(path.join(REPOSITORY, 'node_modules', '.bin', 'vsce'), ['package', ...flags], {
    cwd: path.join(REPOSITORY, 'scripts', 'bench', 'editor', 'stopwatch'),
  });
  return {
    vsix,
    env: { STOPWATCH_LOG: log },
    async stallsDuring(work) {
      const start = Date.now();
      await work();
      return (await readFile(log, 'utf8')).split('\n').flatMap((line) => {
        const [time = 0, ms = 0, cpuMs = 0] = line.split(' ').map(Number);
        return time - ms >= start ? { ms, cpuMs } : [];
      });
    },
  };
}
