// Folds standard input as the host's profile does, in a process of its own, and prints its weights and peak memory.
import { parseFoldedStacks } from '../../src/parsers/folded-stacks';
import { PerfScriptReader } from '../../src/parsers/perf-script';
import { framesThatTellHotspot } from '../../src/probes/profile/hotspots';
import { SampleSummary } from '../../src/probes/profile/samples';
import { peakMb } from './memory';

const summary = new SampleSummary({ telling: framesThatTellHotspot });
const reader = new PerfScriptReader(summary);

process.stdin.setEncoding('utf8');
process.stdin.on('data', (chunk: string) => reader.push(chunk));
process.stdin.on('end', () => {
  reader.end();
  const weights = parseFoldedStacks(summary.finish().text).map(({ weight }) => weight);
  console.log(JSON.stringify({ peakMb: peakMb(), weights }));
});
