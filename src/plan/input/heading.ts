// A node's line in a text plan:
//
//   Parallel Index Scan Backward using orders_pkey on public.orders o  (cost=0.29..8.31 rows=1 width=4) (never executed)
import { unquote } from '../../sql/tokens';
import type { Fields } from '../explain';
import { AGGREGATE_NAMES } from '../label';

const OTHER_TYPES = [
  ...[
    'Append',
    'BitmapAnd',
    'BitmapOr',
    'Gather Merge',
    'Gather',
    'Group',
    'Hash',
    'Incremental Sort',
    'Limit',
  ],
  ...[
    'LockRows',
    'Materialize',
    'Memoize',
    'Merge Append',
    'ProjectSet',
    'Recursive Union',
    'Result',
    'Sort',
  ],
  ...['Unique', 'WindowAgg', 'Nested Loop', 'Insert', 'Update', 'Delete', 'Merge', 'Foreign [A-Z]\\w+'],
];
const KNOWN = new RegExp(
  '^(?:Parallel |Async |Partial |Finalize ){0,2}' +
    String.raw`(?:(?:[A-Z]\w+ ){1,4}(?:Scan|Join)|\w{0,5}Aggregate|\w{0,4}SetOp(?: \w+){1,2}|${OTHER_TYPES.join('|')})` +
    String.raw`(?: Backward)?(?: \(\w+\))?(?:$| (?:on|using) [^ ]+(?: on [^ ]+)?(?: [^ ]+)?$)`,
);
const NAME = String.raw`"(?:[^"]|""){1,200}"|[^\s".]{1,200}`;
const INDEX = new RegExp(`^ using (${NAME})`);
const TARGET = new RegExp(String.raw`^ on (?:(${NAME})\.)?(${NAME})(?: (${NAME}))?`);
const JOIN = /^(Hash|Merge|Nested Loop)(?: (.+))? Join$/;
const TARGET_KEYS = new Map([
  ['Bitmap Index Scan', 'Index Name'],
  ['CTE Scan', 'CTE Name'],
  ['WorkTable Scan', 'CTE Name'],
  ['Function Scan', 'Function Name'],
  ['Table Function Scan', 'Table Function Name'],
  ['Named Tuplestore Scan', 'Tuplestore Name'],
  ['Subquery Scan', 'Alias'],
  ['Values Scan', 'Alias'],
]);

// Figures are matched with their spaces taken out, since wrapping adds and drops spaces.
const N = String.raw`(\d{1,120}(?:\.\d{1,9})?)`;
const COST = new RegExp(String.raw`^\(cost=${N}\.\.${N}rows=${N}width=${N}\)`);
const ACTUAL = new RegExp(String.raw`^\(actual(?:time=${N}\.\.${N})?rows=${N}loops=${N}\)`);
const NEVER = '(neverexecuted)';
const COST_KEYS = ['Startup Cost', 'Total Cost', 'Plan Rows', 'Plan Width'];
const ACTUAL_KEYS = ['Actual Startup Time', 'Actual Total Time', 'Actual Rows', 'Actual Loops'];
export const FIGURES_START = /\( ?(?:c ?o ?s ?t ?=|a ?c ?t ?u ?a ?l ?[tr]|n ?e ?v ?e ?r ?e)/;

/** For a plan with COSTS OFF, whose lines have nothing else to be known by. */
export function isKnownHeading(text: string): boolean {
  return text.length < 1000 && KNOWN.test(text.replace(/"[^"]*"/g, 'name'));
}

function operationFields(operation: string): Fields {
  const join = JOIN.exec(operation);
  if (join || operation === 'Nested Loop') {
    const method = join?.[1] ?? operation;
    // PostgreSQL 8 said `Hash IN Join`; the kind is kept as it is written.
    return {
      'Node Type': method === 'Nested Loop' ? method : `${method} Join`,
      'Join Type': join?.[2] ?? 'Inner',
    };
  }
  const [, mode, aggregate] = /^(?:(Partial|Finalize) )?(\w+)$/.exec(operation) ?? [];
  const strategy = Object.keys(AGGREGATE_NAMES).find((key) => AGGREGATE_NAMES[key] === aggregate);
  if (strategy) return { 'Node Type': 'Aggregate', Strategy: strategy, 'Partial Mode': mode ?? 'Simple' };
  if (/^(?:Insert|Update|Delete|Merge)$/.test(operation))
    return { 'Node Type': 'ModifyTable', Operation: operation };
  if (/^Foreign (?:Insert|Update|Delete)$/.test(operation)) return { 'Node Type': 'Foreign Scan' };
  if (/^(?:Hash)?SetOp/.test(operation)) {
    return { 'Node Type': 'SetOp', Strategy: operation.startsWith('Hash') ? 'Hashed' : 'Sorted' };
  }
  return { 'Node Type': /^(?:Custom Scan|Distributed Subplan)/.exec(operation)?.[0] ?? operation };
}

function labelFields(label: string): Fields {
  // Before 9.0, a subquery's alias came with no `on`.
  const words = label.replace(/^Subquery Scan (?!on )/, 'Subquery Scan on ');
  const namesAt = words.search(/ (?:using|on) |$/);
  const operation = words.slice(0, namesAt).replace(/^(?:Parallel |Async ){1,2}| Backward$/g, '');
  const fields = operationFields(operation);
  if (words.startsWith('Parallel ')) fields['Parallel Aware'] = true;

  const [using = '', index] = INDEX.exec(words.slice(namesAt)) ?? [];
  if (index) fields['Index Name'] = unquote(index);
  const [, schema, target, alias] = TARGET.exec(words.slice(namesAt + using.length)) ?? [];
  if (schema) fields.Schema = unquote(schema);
  if (target) fields[TARGET_KEYS.get(operation) ?? 'Relation Name'] = unquote(target);
  if (target && operation !== 'Bitmap Index Scan') fields.Alias = unquote(alias ?? target);
  return fields;
}

/** `rest` is what follows the figures that are whole. */
export function readFigures(text: string): { fields: Fields; rest: string } {
  const fields: Fields = {};
  let rest = text.replace(/\s/g, '');
  const take = (pattern: RegExp, keys: readonly string[]): void => {
    const [whole = '', ...values] = pattern.exec(rest) ?? [];
    values.forEach((value: string | undefined, at) => {
      if (value !== undefined) fields[keys[at] ?? ''] = Number(value);
    });
    rest = rest.slice(whole.length);
  };
  take(COST, COST_KEYS);
  take(ACTUAL, ACTUAL_KEYS);
  if (rest.startsWith(NEVER)) {
    Object.assign(fields, { 'Actual Rows': 0, 'Actual Loops': 0 });
    rest = rest.slice(NEVER.length);
  }
  // The same characters in the text as it was, with its spaces.
  let start = text.length;
  for (let left = rest.length; left > 0; start--) if (/\S/.test(text.charAt(start - 1))) left--;
  return { fields, rest: text.slice(start).trim() };
}

export function parseHeading(text: string): { heading: string; type: string; fields: Fields; rest: string } {
  const figuresAt = text.search(FIGURES_START);
  const end = figuresAt >= 0 ? figuresAt : text.search(/\((?:c|co|cos|cost|a[ctual ]{0,6})?$|$/);
  const heading = text.slice(0, end).trim().replace(/\s+/g, ' ');
  const figures = readFigures(text.slice(end));
  const fields = Object.assign(labelFields(heading), figures.fields);
  return { heading, type: String(fields['Node Type']), fields, rest: figures.rest };
}
