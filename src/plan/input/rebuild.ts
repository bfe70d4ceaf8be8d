// The tree of a plan that lost its indentation. Nodes are printed before their inputs, and most kinds have a fixed
// number of them, which settles the tree. Where one has any number, costs, rows and times decide.
import { failAt, LIMITS, numberIn, textIn, TOO_DEEP } from '../explain';
import { arityOf } from './arity';
import type { Entry } from './entries';

/** The parent of an entry that has none. */
export const TOP = -1;

export interface TreePosition {
  parent: number;
  subplan?: string;
}

/** A node on the way from the top to the last one placed, with the sums of its children so far. */
interface Open {
  at: number;
  entry: Entry;
  least: number;
  most: number;
  inputs: number;
  cost: number;
  rows: number;
  ms: number;
  /** Of the subplan that it is in. One inside another has the lower number. */
  planNumber: number;
  /** The subplans that it mentions, once that has been asked. */
  names?: Set<string>;
}

/** These pass rows on as they are, and so evaluate no subquery. */
const PASSES_ON =
  /^(?:Hash|(?:Incremental )?Sort|Limit|(?:Merge )?Append|Materialize|Memoize|Unique|LockRows|Bitmap(?:And|Or| Index Scan))$/;

const PLAN_NAME = /\$\d+|(?:Sub|Init)Plan \w+/g;

const figure = ({ fields }: Entry, key: string): number => numberIn(fields, key) ?? 0;
const msOf = (entry: Entry): number => figure(entry, 'Actual Total Time') * figure(entry, 'Actual Loops');
const numberOf = ({ subplan }: Entry): number => Number(/Plan (\d+)/.exec(subplan?.name ?? '')?.[1] ?? NaN);
const isNeedy = ({ inputs, least }: Open): boolean => inputs < least;

function hasTimeFor(open: Open, entry: Entry): boolean {
  const rounding =
    0.001 * (open.inputs + 1) * (figure(open.entry, 'Actual Loops') + figure(entry, 'Actual Loops'));
  return open.ms + msOf(entry) <= msOf(open.entry) + rounding;
}

/** Whether the figures allow one more input than the node must have. */
function fits(open: Open, entry: Entry): boolean {
  const { type, fields } = open.entry;
  if (type.startsWith('Bitmap')) return /^Bitmap(?! Heap)/.test(entry.type);
  if (entry.type === 'Hash' || type === 'Foreign Scan') return false;
  if (type === 'ModifyTable' && !('Target Tables' in fields)) return false;
  if (type === 'Result' && !('Total Cost' in fields || 'One-Time Filter' in fields)) return false;
  if (!/Append$|^(?:Result|ModifyTable|SetOp)$/.test(type))
    return msOf(open.entry) === 0 || hasTimeFor(open, entry);
  // Workers run a Parallel Append's branches side by side, so its cost and rows are no sums.
  const isSum = fields['Parallel Aware'] !== true;
  const cost = figure(entry, 'Total Cost') + (isSum ? open.cost : 0);
  const hasRows = open.rows + figure(entry, 'Plan Rows') <= figure(open.entry, 'Plan Rows');
  return (
    cost <= figure(open.entry, 'Total Cost') + 0.01 * (open.inputs + 1) &&
    (hasRows || !isSum || !type.endsWith('Append')) &&
    hasTimeFor(open, entry)
  );
}

/** Such an Append expects the sum of its inputs' rows, so one that fits is surely its own. */
function addsUp({ entry: { type, fields } }: Open): boolean {
  return (
    type.endsWith('Append') &&
    'Plan Rows' in fields &&
    !fields['Parallel Aware'] &&
    !fields['Subplans Removed']
  );
}

/** A sort or a grouping only names what a node beneath it worked out. */
function namesIn({ fields }: Entry): Set<string> {
  const texts = Object.keys(fields).map((key) => (key.endsWith('Key') ? '' : textIn(fields, key)));
  return new Set([...(texts.join(' ').match(PLAN_NAME) ?? []), `CTE ${textIn(fields, 'CTE Name')}`]);
}

function uses(open: Open, subplan: string): boolean {
  const names = (open.names ??= namesIn(open.entry));
  return [subplan, ...(subplan.match(PLAN_NAME) ?? [])].some((name) => names.has(name));
}

interface Choice {
  host?: Open;
  isGuess?: boolean;
}

/** An InitPlan or a CTE is printed before its host's inputs, and a SubPlan after them. */
function hostOf(entry: Entry, name: string, reachable: readonly Open[]): Choice {
  const isInside = ({ planNumber }: Open): boolean => numberOf(entry) < planNumber;
  if (!name.startsWith('SubPlan')) {
    const hosts = reachable.filter(({ inputs }) => inputs === 0);
    const owner = hosts.find((open) => isNeedy(open) || uses(open, name) || isInside(open));
    return { host: owner ?? hosts.at(-1) };
  }
  const whole = reachable.filter((open) => !isNeedy(open) && !(numberOf(entry) > open.planNumber));
  const user = whole.find((open) => uses(open, name));
  if (user) return { host: user };
  // Without VERBOSE, a use in a select list is not printed. Its cost is in its host's, once for each row.
  const hosts = whole.filter((open) => !PASSES_ON.test(open.entry.type));
  const pays = ({ entry: host, cost }: Open): boolean =>
    figure(host, 'Total Cost') - cost >= 0.9 * figure(host, 'Plan Rows') * figure(entry, 'Total Cost');
  const payer = 'Total Cost' in entry.fields ? hosts.find(pays) : undefined;
  return { host: payer ?? hosts.at(-1) ?? whole.at(-1), isGuess: hosts.length > 1 };
}

/** `spare` says that more nodes follow than are needed, and `laterRoom` that one of them could take those. */
function parentOf(entry: Entry, reachable: readonly Open[], spare: boolean, laterRoom: boolean): Choice {
  const optional = spare ? reachable.filter((open) => !isNeedy(open) && open.inputs < open.most) : [];
  const needy = reachable.find(isNeedy);
  const fitting = optional.find((open) => fits(open, entry));
  const host = fitting ?? (needy && laterRoom ? needy : (optional[0] ?? needy));
  if (!fitting) return { host, isGuess: host !== undefined && host !== needy };
  const hasRival =
    optional.some((open) => open !== fitting && fits(open, entry)) || (needy !== undefined && laterRoom);
  return { host, isGuess: hasRival && !addsUp(fitting) };
}

export function rebuilt(entries: readonly Entry[]): { places: TreePosition[]; guessedAt?: number } {
  const arities = entries.map(arityOf);
  let offered = entries.reduce(
    (total, { subplan }, at) => total + (subplan ? 0 : 1) - (arities[at]?.[0] ?? 0),
    0,
  );
  const lastRoomAt = arities.findLastIndex(([least, most]) => least < most);
  const path: Open[] = [];
  let unfilled = 0;
  let guessedAt: number | undefined;

  const places = entries.map((entry, at): TreePosition => {
    const [least = 0, most = 0] = arities[at] ?? [];
    const name = entry.subplan?.name;
    // Nothing can be placed above a node that still lacks an input.
    const needyAt = Math.max(0, path.findLastIndex(isNeedy));
    const reachable = path.slice(needyAt).reverse();
    const hasRoomAbove = path.slice(0, needyAt + 1).some((open) => open.least < open.most);
    const { host, isGuess } = name
      ? hostOf(entry, name, reachable)
      : parentOf(entry, reachable, offered > unfilled, lastRoomAt >= at || hasRoomAbove);
    if (isGuess) guessedAt ??= entry.line;
    path.length = host ? path.lastIndexOf(host) + 1 : 0;
    if (host) {
      if (!name && isNeedy(host)) unfilled--;
      if (!name) [host.inputs, host.rows] = [host.inputs + 1, host.rows + figure(entry, 'Plan Rows')];
      if (!name) [host.cost, host.ms] = [host.cost + figure(entry, 'Total Cost'), host.ms + msOf(entry)];
      // SubPlans come last.
      if (name?.startsWith('SubPlan')) host.most = host.inputs;
    }
    offered -= (name ? 0 : 1) - least;
    unfilled += least;
    const planNumber = name ? numberOf(entry) : (host?.planNumber ?? NaN);
    const open = { at, entry, least, most, inputs: 0, cost: 0, rows: 0, ms: 0, planNumber };
    if (path.push(open) > LIMITS.depth) failAt(entry.line, TOO_DEEP);
    return { parent: host?.at ?? TOP, subplan: name };
  });
  return { places, guessedAt };
}
