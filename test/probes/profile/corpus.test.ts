// Captures from other people's machines and versions of perf, with the stacks that their own tool folds them to.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseFoldedStacks } from '../../../src/parsers/folded-stacks';
import { PerfScriptReader } from '../../../src/parsers/perf-script';
import { StackFolder } from '../../../src/probes/profile/folded-stacks';
import { frameNames } from '../../../src/probes/profile/frames';

const CORPUS = path.resolve(import.meta.dirname, '../../../../shared/data/perf');
const EXPECTED = '-collapsed-kernel.txt';
// CI has the corpus, so there its absence is a failure.
const expected = existsSync(CORPUS) || Boolean(process.env.CI);
const read = (file: string) => readFileSync(path.join(CORPUS, file), 'utf8');
const captures = (expected ? readdirSync(CORPUS) : [])
  .filter((file) => file.endsWith(EXPECTED))
  .map((file) => file.slice(0, -EXPECTED.length));

/** Their tool keeps only the first kind of event in a capture. pgplumb never samples two at once. */
function fold(text: string, chunkLength: number) {
  const folder = new StackFolder(() => []);
  let kind: string | undefined;
  const reader = new PerfScriptReader({
    onEvent(event) {
      kind ??= event.event;
      if (event.event === kind) folder.add([event.command, ...frameNames(event)], event.period);
    },
  });
  for (let at = 0; at < text.length; at += chunkLength) reader.push(text.slice(at, at + chunkLength));
  reader.end();
  return folder.text(Infinity);
}

/** Their tool takes the `L` off a Java class's signature. */
const respelt = (frame: string) => frame.replace(/^L(?=.*\/)/, '');

/** Their tool loses a last sample that no blank line follows. */
const wholeSamples = (text: string) => text.slice(0, text.lastIndexOf('\n\n'));

function weightsOf(folded: string) {
  const weights: Record<string, number> = {};
  for (const { frames, weight } of parseFoldedStacks(folded)) {
    const stack = frames.map(respelt).join(';');
    weights[stack] = (weights[stack] ?? 0) + weight;
  }
  return weights;
}

describe.skipIf(!expected)('public captures of perf script', () => {
  test('all six are there', () => expect(captures).toHaveLength(6));

  test.each(captures)('%s folds to the expected stacks and weights', (name) => {
    expect(weightsOf(fold(wholeSamples(read(`${name}.txt`)), 65_536))).toEqual(
      weightsOf(read(name + EXPECTED)),
    );
  });

  test.each(captures)('%s folds the same in chunks of 7 characters', (name) => {
    const text = read(`${name}.txt`);
    expect(fold(text, 7)).toBe(fold(text, text.length));
  });
});
