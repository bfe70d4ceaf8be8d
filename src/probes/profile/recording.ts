// `perf record` as an observer. The data file lives and dies in a private folder on the host, and what
// `perf script` makes of it is summarised as it arrives.
import { Unavailable } from '../../errors';
import { PerfScriptReader, type PerfScriptHandlers } from '../../parsers/perf-script';
import { sh, type Script } from '../../target/quote';
import type { CommandResult, Host } from '../../target/target';
import { commandEvidence } from '../../sampling/evidence';
import type { Observer } from '../../sampling/observe';
import type { Context } from '../probe';
import { needsRoot, requireTool, whyTracerFailed } from '../tracers';
import { observeBriefly, type Span } from './time-limited';

/** What is kept of the stream, in place of the stream itself. */
export interface Summary extends PerfScriptHandlers {
  finish(): { text: string; truncated: boolean };
}

export interface Recording {
  /** The evidence's name. */
  name: string;
  /** Arguments of `perf record`, with `-a` or `-p`. They may use `$cpus`. */
  record: Script;
  /** Arguments of `perf script`. */
  print: Script;
  /** Prints notes as recording starts. */
  atStart?: Script;
  summary: Summary;
}

export const MAX_FOLDED_CHARACTERS = 200_000;
const MAX_DATA_MB = 32;
/** For perf to start, and to resolve symbols afterwards on a crowded host. */
export const ALLOWANCE_SECONDS = 120;

/** Seconds since boot, then the ticks of all CPUs by kind. */
const CLOCK = sh`clock() { read up _ </proc/uptime; read _ ticks </proc/stat; echo "# clock $up $ticks"; }`;

/**
 * Prints READY, and waits for the answer or the limit, with a `# clock` note on either side.
 * It starts no process in between, which a profile of the host would see.
 */
export function windowCommand(maxSeconds: number, atStart?: Script): Script {
  const ready = atStart ? sh`${atStart}; echo READY` : sh`echo READY`;
  const body = sh`${CLOCK}; trap "clock; exit" TERM; clock; ${ready}; read x; clock`;
  return sh`timeout ${maxSeconds + 1} sh -c ${body.text}`;
}

interface Clock {
  seconds: number;
  /** Of all CPUs together, since boot. */
  idleSeconds: number;
}

/** The `# clock` notes of `windowCommand`. The second is missing where perf stopped at its size limit. */
export function clocksOf(text: string): Clock[] {
  return [...text.matchAll(/^# clock ([\d. ]+)$/gm)].map(([, numbers = '']) => {
    const [seconds = NaN, , , , idle = NaN, ioWait = NaN] = numbers.split(/ +/).map(Number);
    return { seconds, idleSeconds: (idle + ioWait) / 100 };
  });
}

/** HOME keeps out ~/.perfconfig and ~/.debug. Older versions of perf lack the last two options. */
function recordingScript({ record, print, atStart }: Recording, { maxSeconds }: Span): Script {
  return sh`
export HOME="$PWD" DEBUGINFOD_URLS=
cpus=$(grep -c '^cpu[0-9]' /proc/stat); echo "# cpus $cpus"
help=$(perf record -h 2>&1); set -- --no-buildid --no-buildid-cache
case $help in *--max-size*) set -- "$@" --max-size=${MAX_DATA_MB}M;; *) ulimit -f ${MAX_DATA_MB * 2048};; esac
case $help in *--no-bpf-event*) set -- "$@" --no-bpf-event;; esac
perf record "$@" -o perf.data ${record} -- ${windowCommand(maxSeconds, atStart)}
[ -s perf.data ] && perf script -i perf.data ${print}`;
}

export async function hostWithPerf(context: Context, purpose: string): Promise<Host> {
  const host = await context.target.host();
  requireTool(host, 'perf', purpose);
  if (!(await host.canBeRoot())) throw needsRoot(host, purpose);
  return host;
}

function requireSuccess(host: Host, result: CommandResult): void {
  if (result.exitCode === 0) return;
  const tooSlow = `perf did not finish on ${host.name} within ${ALLOWANCE_SECONDS} s, and was stopped.`;
  throw new Unavailable(result.exitCode === undefined ? tooSlow : whyTracerFailed('perf', host, result));
}

/** Records around the subject, keeps the summary as evidence and gives its text. */
export async function recordBriefly(
  context: Context,
  host: Host,
  span: Span,
  recordingFor: (hostPid: number | undefined) => Recording,
): Promise<string> {
  let output = '';
  const tracer: Observer = async (watched) => {
    const recording = recordingFor(await watched.hostPid());
    const reader = new PerfScriptReader(recording.summary);
    const job = await host.start({
      script: recordingScript(recording, span),
      root: 'required',
      scratch: true,
      timeoutMs: (span.maxSeconds + ALLOWANCE_SECONDS) * 1000,
      onOutput: (chunk) => reader.push(chunk),
    });
    const finish = async (): Promise<void> => {
      const result = await job.finish();
      reader.end();
      const { text, truncated } = recording.summary.finish();
      output = text;
      context.keep(commandEvidence(recording.name, { ...result, output, truncated }));
      requireSuccess(host, result);
    };
    if (await job.ready) return finish;
    await finish();
    throw new Unavailable(`perf ended on ${host.name} before it had begun to record.`);
  };
  await observeBriefly(context, tracer, span);
  return output;
}

/** The number in a summary's `# name 12` line. */
export function noteIn(text: string, name: string): number | undefined {
  const value = new RegExp(`^# ${name} (\\d+)$`, 'm').exec(text)?.[1];
  return value === undefined ? undefined : Number(value);
}
