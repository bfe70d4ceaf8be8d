// The lines under a node of a text plan, and after the last one, as the fields of a JSON plan:
//
//   Sort Method: external merge  Disk: 3288kB
//   Buckets: 262144 (originally 4096)  Batches: 2 (originally 1)  Memory Usage: 9068kB
//   Buffers: shared hit=12 read=650, temp read=375 written=375
import type { Fields } from '../explain';
import { ANY_LABEL, TARGET_TABLE } from './labels';

/** Keys whose value is an expression, which may hold anything and is kept whole. */
const EXPRESSION = /(?:Cond|Filter|Key|Keys|Output|Call|SQL|Order By|Window|Settings|Parameters)$/;
/** Keys that advice needs as numbers. */
const FIGURE =
  /^(?:Rows Removed|Workers [PL]|Heap Fetches|Sort Space Used|Disk Usage|(?:Planning|Execution) Time$)|^Hash.*Batches$/;
const COUNTS = /^(?:Buffers|I\/O Timings|Heap Blocks):/;
const COUNT_WORDS = /^[\w /]{1,12}:|\b[a-z]{1,12}=\d+(?:\.\d+)?|shared|local|temp|[\s,/]/g;
/** Figures, and then someone's remark on them. */
const REMARKED =
  /^([\w /-]{1,60}: [\w =,.:/-]{0,200}?\d(?: ?(?:ms|kB))?) {1,99}((?:<-|<<|<=|←|--|#|\/\/|!).*)$/s;
const JSON_NAMES = new Map([
  ['Buckets', 'Hash Buckets'],
  ['Memory Usage', 'Peak Memory Usage'],
  ['Hits', 'Cache Hits'],
  ['Misses', 'Cache Misses'],
  ['Evictions', 'Cache Evictions'],
  ['Overflows', 'Cache Overflows'],
  ['Planning time', 'Planning Time'],
  ['Execution time', 'Execution Time'],
  ['Total runtime', 'Execution Time'],
]);

function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

function valueOf(text: string): number | string {
  const figure = /^(\d{1,15}(?:\.\d{1,9})?) ?(?:kB|ms)?$/.exec(text)?.[1];
  return figure === undefined ? text : Number(figure);
}

/** `shared hit=1 read=2, temp read=3`, named by `nameOf('Shared', 'Hit')` and so on. */
function scopedCounts(value: string, nameOf: (scope: string, what: string) => string): Fields {
  const fields: Fields = {};
  for (const group of value.split(',')) {
    const scope = capitalised(/^\s*(shared|local|temp) /.exec(group)?.[1] ?? '');
    for (const [, what = '', count] of group.matchAll(/\b([a-z]{1,12})=(\d+(?:\.\d+)?)/g)) {
      fields[nameOf(scope, capitalised(what)).trim()] = Number(count);
    }
  }
  return fields;
}

function pairFields(key: string, value: string, type: string): Fields {
  const batches = type === 'Hash' ? 'Hash Batches' : 'HashAgg Batches';
  const name = key === 'Batches' ? batches : (JSON_NAMES.get(key) ?? key);
  const [, now, originally] = /^(\d+) \(originally (\d+)\)$/.exec(value) ?? [];
  if (now) return { [name]: Number(now), [`Original ${name}`]: Number(originally) };
  if (type.endsWith('Sort') && (key === 'Disk' || key === 'Memory')) {
    return { 'Sort Space Used': valueOf(value), 'Sort Space Type': key };
  }
  return { [name]: valueOf(value) };
}

function propertyFields(text: string, type: string): Fields {
  const [, key = text, value = ''] = /^([A-Z][\w /-]{0,60}):\s*(.*)$/s.exec(text) ?? [];
  if (value === '') return { [key]: true };
  if (key.startsWith('Rows Removed')) return { [key]: valueOf(value) };
  if (EXPRESSION.test(key) || key.endsWith('Groups')) return { [key]: value };
  switch (key) {
    case 'Buffers':
      return scopedCounts(value, (scope, what) => `${scope} ${what} Blocks`);
    case 'I/O Timings':
      return scopedCounts(value, (scope, what) => `${scope} I/O ${what} Time`);
    case 'Heap Blocks':
      return scopedCounts(value, (_, what) => `${what} Heap Blocks`);
    case 'Timing': {
      const phases = [...value.matchAll(/\b([A-Z][a-z]{1,15}) (\d+(?:\.\d+)?) ms/g)];
      return { Timing: Object.fromEntries(phases.map(([, phase = '', ms]) => [phase, Number(ms)])) };
    }
    case 'Serialization': {
      const { Time, Output } = scopedCounts(value, (_, what) => what);
      return { Serialization: { Time, 'Output Volume': Output } };
    }
  }
  // Several pairs may share a line. Pasting can shrink the two spaces between them to one.
  const pairs = `${key}: ${value}`.split(
    /(?<=[\da-z)B]) {1,2}(?=(?:[A-Z][a-z]+ ){0,2}[A-Z][a-z]+: )(?<![A-Z][a-z]{1,12} )| (?=Maximum Storage: )/,
  );
  return Object.fromEntries(
    pairs.flatMap((pair) => {
      const colon = pair.indexOf(':');
      return Object.entries(pairFields(pair.slice(0, colon), pair.slice(colon + 1).trim(), type));
    }),
  );
}

/** `rest` is what was not understood: all of the line, or a remark after its figures. */
export function readProperty(text: string, type: string): { fields: Fields; rest?: string } {
  if (TARGET_TABLE.test(text)) return { fields: { 'Target Tables': text } };
  if (!ANY_LABEL.test(text)) return { fields: {}, rest: text };
  const isExpression = EXPRESSION.test(text.slice(0, text.indexOf(':'))) && !text.startsWith('Rows Removed');
  const [, figures, remark] = (isExpression ? null : REMARKED.exec(text)) ?? [];
  const fields = propertyFields(figures ?? text, type);
  const wrong = Object.keys(fields).filter((key) => FIGURE.test(key) && typeof fields[key] !== 'number');
  // A time that is cut has lost its unit, and perhaps digits.
  if (/^(?:Planning|Execution) Time:[^m]*m?$/.test(text)) return { fields: {}, rest: text };
  if (wrong.length === 0 && !(COUNTS.test(text) && (figures ?? text).replace(COUNT_WORDS, '') !== '')) {
    return { fields, rest: remark };
  }
  return {
    fields: Object.fromEntries(Object.entries(fields).filter(([key]) => !wrong.includes(key))),
    rest: text,
  };
}

/** `Trigger audit on orders: time=1.2 calls=3` or `Trigger for constraint orders_fk: time=1.2 calls=3` */
export function triggerFields(text: string): Fields {
  const figuresAt = text.lastIndexOf(': ');
  const [who = '', relation] = text.slice('Trigger '.length, figuresAt).split(' on ');
  const [name, constraint] = who.split(/ ?for constraint /);
  return {
    'Trigger Name': name,
    'Constraint Name': constraint,
    Relation: relation,
    ...scopedCounts(text.slice(figuresAt), (_, what) => what),
  };
}
