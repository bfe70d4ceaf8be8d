import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Failure } from '../../src/errors';
import { LIMITS } from '../../src/plan/explain';
import { YAML_DEPTH } from '../../src/plan/input/yaml';
import { readPlan } from '../../src/plan/read';
import { expectWhole, fixture } from './expect';
import { asJson, asText, asXml, asYaml, deep, wide } from './generate';
import { flattened, PASTES } from './pasted';

const [TEXT, JSON_PLAN] = [fixture('15-mixed.txt'), fixture('15-mixed.json')];
const OTHERS = [
  '15-parallel-jit.txt',
  '18-cte.yaml',
  '18-cte.xml',
  '../reports/citus-task.txt',
  '../prints/rows.python-pprint.txt',
  '../prints/json.php-var_dump-decoded.txt',
];
const upTo = (text: string, words: string) => text.slice(0, text.indexOf(words) + words.length);

test.each([
  ['nothing', ' \n', /^Line 1: there is no plan here/],
  ['prose', '\n\nDear all,\nit is slow.', /^Line 3: no plan starts at "Dear all,"/],
  ['SQL', 'select * from orders', /^Line 1: .*This looks like SQL/],
  ["psql's error", 'ERROR:  relation "t" does not exist', /^Line 1: no plan starts at "ERROR/],
  ['other JSON', '{\n"Plan": "gold"}', /^Line 2: .* no node can be read/],
  ['XML with no plan', '\n<explain xmlns="">', /^Line 2: .* no node can be read/],
  [
    'YAML out of line',
    fixture('18-cte.yaml').replace('    Plan Rows', '     Plan Rows'),
    /^Line [67]: the YAML plan is damaged/,
  ],
  ['a cut in the first line', upTo(TEXT, '(cost=880.9'), /^Line 1: .*Copy the plan again/],
  [
    'a lost comma in the first node',
    JSON_PLAN.replace('false,', 'false'),
    /^Line [56]: the JSON is cut short or damaged/,
  ],
])('%s is refused, naming the line', (_, text, message) => {
  expect(() => readPlan(text)).toThrow(message);
});

describe.each([
  ['text', asText],
  ['text with no indentation', (root) => flattened(asText(root))],
  ['JSON', asJson],
  ['YAML', asYaml],
  ['XML', asXml],
])('limits in %s', (_, print) => {
  test('nodes', () => {
    expect(readPlan(print(wide(LIMITS.nodes))).nodes).toHaveLength(LIMITS.nodes);
    expect(() => readPlan(print(wide(LIMITS.nodes + 1)))).toThrow(/^Line \d+: .* more than 10,000 nodes/);
  });

  test('depth', () => {
    const depth = print === asYaml ? YAML_DEPTH : LIMITS.depth;
    expect(readPlan(print(deep(depth))).nodes).toHaveLength(depth);
    expect(() => readPlan(print(deep(depth + 1)))).toThrow(
      new RegExp(`^Line \\d+: .* more than ${depth} levels`),
    );
  });
});

test('text past the limit is refused', () => {
  expect(() => readPlan(TEXT.padEnd(LIMITS.characters + 1))).toThrow('longer than 20,000,000 characters');
  expect(() => readPlan(TEXT + '\n'.repeat(LIMITS.lines))).toThrow('more than 1,000,000 lines');
});

test('more workers than a call can take as arguments do not crash it', () => {
  const workers = '\n  Worker 0:  Batches: 1'.repeat(130_000);
  expect(
    readPlan(`HashAggregate (actual rows=1 loops=1)${workers}\n  ->  Result (actual rows=1 loops=1)`).nodes,
  ).toHaveLength(2);
});

function readOrRefuse(text: string) {
  let plan;
  try {
    plan = readPlan(text);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    expect(error.message).toMatch(/^Line \d+: /);
    expect(Number(/\d+/.exec(error.message)![0])).toBeLessThanOrEqual(text.split(/\r|\n/).length);
    return undefined;
  }
  expectWhole(plan);
  return plan;
}

const PIECES = [
  ...[
    '\n',
    ' ',
    '\t',
    '"',
    "'",
    '\\',
    '(',
    ')',
    '{',
    '}',
    '[',
    ']',
    ',',
    ':',
    '.',
    '|',
    '+',
    '-',
    '…',
    '>',
    '<td>',
    '&',
  ],
  ...[
    '->  ',
    'A',
    'Aa ',
    '0',
    '9',
    '1e999',
    'null',
    '\n\n',
    'a: ',
    'QUERY PLAN',
    '(cost=',
    ' on ',
    '$3',
    '"Plans":',
    '{"Plan":',
  ],
  ...[
    '\n  SubPlan 1',
    '\n  CTE big',
    '\n  Worker 0: ',
    '\nJIT:',
    '\nTrigger a: ',
    'duration: 1 ms  plan:\n',
    '\n  __proto__: 1',
  ],
];

// A reader that hangs fails these by the test's time limit.
describe('whatever the text, it gives a whole plan or names a line', () => {
  const seeded = { seed: 20_016, numRuns: 1000 };
  const place = fc.nat(99_999);
  const plans = fc
    .tuple(
      fc.constantFrom(TEXT, JSON_PLAN, flattened(TEXT), ...OTHERS.map(fixture)),
      fc.constantFrom(String, ...Object.values(PASTES)),
    )
    .map(([text, paste]) => paste(text));

  test('random pieces', () => {
    const noise = fc.array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: 'binary' })), {
      maxLength: 60,
    });
    fc.assert(
      fc.property(noise, (pieces) => void readOrRefuse(pieces.join(''))),
      seeded,
    );
  });

  test('real plans with parts cut and put in', () => {
    const edits = fc.array(fc.tuple(place, fc.nat(40), fc.constantFrom('', ...PIECES)), { maxLength: 3 });
    const edit = (text, [at, cut, piece]) =>
      text.slice(0, at % text.length) + piece + text.slice((at % text.length) + cut);
    fc.assert(
      fc.property(plans, edits, (text, changes) => void readOrRefuse(changes.reduce(edit, text))),
      seeded,
    );
  });

  test('real plans with figures that contradict each other', () => {
    const figures = fc.array(
      fc.tuple(fc.nat(9), fc.constantFrom('0', '1', '0.001', '7654321', '9'.repeat(18))),
      { maxLength: 4 },
    );
    const check = (text, changes, offset) => {
      let count = offset;
      const changed = (figure) => changes.find(([at]) => at === count % 23)?.[1] ?? figure;
      readOrRefuse(text.replace(/(?<=[= ]|\.\.)\d+(?:\.\d+)?/g, (figure) => (count++, changed(figure))));
    };
    fc.assert(fc.property(plans, figures, place, check), { ...seeded, numRuns: 500 });
  });

  // Long enough that work which grew with the square of the length would not finish.
  test.each(PIECES)('%j over and over', (piece) => {
    const flood = piece.repeat(150_000 / piece.length);
    for (const after of ['', 'Limit', 'loops=1)', 'Buffers: ', 'Memory Usage: ', 'Filter: ']) {
      readOrRefuse(upTo(TEXT, after) + flood + TEXT.slice(upTo(TEXT, after).length));
    }
    readOrRefuse(upTo(JSON_PLAN, '"Limit') + flood);
    for (const text of OTHERS.slice(1).map(fixture)) readOrRefuse(upTo(text, 'Scan') + flood + text);
  });
});
