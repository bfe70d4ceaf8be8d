// `perf stat` around the subject, for a bounded time.
import { parsePerfStat } from '../../parsers/perf-stat';
import type { Evidence } from '../../record/investigation';
import { sh } from '../../target/quote';
import type { Host } from '../../target/target';
import { requireEvidence } from '../../sampling/evidence';
import { commandObserver } from '../../sampling/observe';
import type { Context } from '../probe';
import { whyTracerFailed } from '../tracers';
import { observeBriefly, requireWorkload, type Span } from './time-limited';
import { ALLOWANCE_SECONDS, clocksOf, windowCommand } from './recording';

const COUNTS = 'counts';

export async function countBriefly(
  context: Context,
  host: Host,
  span: Span,
  argumentsFor: (hostPid: number | undefined) => (string | number)[],
): Promise<void> {
  const counter = commandObserver(
    context,
    COUNTS,
    (pid) => ({
      script: sh`perf stat -x, ${argumentsFor(pid)} -- ${windowCommand(span.maxSeconds)}`,
      root: 'required',
      timeoutMs: (span.maxSeconds + ALLOWANCE_SECONDS) * 1000,
    }),
    (result) => whyTracerFailed('perf', host, result),
  );
  await observeBriefly(context, counter, span);
}

export function countsOf(evidence: readonly Evidence[]): {
  counts: ReturnType<typeof parsePerfStat>;
  seconds: number;
} {
  requireWorkload(evidence);
  const { output, errorOutput = '' } = requireEvidence(evidence, COUNTS);
  const [start, end] = clocksOf(output);
  return { counts: parsePerfStat(errorOutput), seconds: start && end ? end.seconds - start.seconds : NaN };
}
