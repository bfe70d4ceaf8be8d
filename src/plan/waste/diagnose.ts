// Why a read took so many rows, and what cures it.
import type { Suggestion } from '../advisor';
import type { Index } from '../catalogue';
import { type Condition, flattened } from '../conditions/condition';
import { once, type PlanContext } from '../context';
import type { Cure, Proposal } from '../cures/cure';
import { FEW_ROWS } from '../cures/index-design';
import { AS_GOOD, indexCures, withRisk } from '../cures/index-proposal';
import type { Search } from '../cures/index-reach';
import { placeholderCaveat } from '../rewrites/clauses';
import { joinedLaterally } from '../rewrites/joins';
import { type TableRead, tableReadsOf } from '../table-reads';
import { code, listed, sentences } from '../wording';
import { describeWaste } from './describe';
import type { Need } from './need';
import { needsOf } from './needs';
import { type Obstacle, obstacleTo, withCollations } from './obstacles';
import { type Route, routeBy } from './route';
import { isLeakproof } from './row-security';
import { selectivityOf } from './selectivity';
import { whyNoIndexHelps } from './unindexable';
import { whyUnserved } from './unserved';

export interface Waste extends Suggestion {
  read: TableRead;
  need: Need;
  /** With the conditions as they stand. */
  route: Route;
  /** Valid indexes that the planner could have used, and did not. */
  passedOver: Index[];
  /** With the conditions that row security forbids an index, if that would be far better. */
  unguarded?: Route;
  obstacles: Obstacle[];
}

/** Above this part it helps little, and only where the rows lie together. */
const SURELY_HELPS = 0.03;
/** A table below this is scanned in well under a millisecond. */
const WORTH_A_WARNING_ROWS = 5000;
/** Unless its condition is this costly. */
const SLOW_ROW_MS = 0.005;

function replaced(conditions: readonly Condition[], obstacles: readonly Obstacle[]): Condition[] {
  return conditions.map((condition) => {
    const arms = condition.arms?.map((arm) => replaced(arm, obstacles));
    return (
      obstacles.find((obstacle) => obstacle.condition === condition)?.cleared ??
      (arms ? { ...condition, arms } : condition)
    );
  });
}

function curesOf({ design, isServed }: Route, read: TableRead, context: PlanContext): Cure[] {
  return design && !isServed ? indexCures(design.shapes, read, context.catalogue) : [];
}

function indexProposal(route: Route, read: TableRead, need: Need, context: PlanContext): Proposal {
  const cures = curesOf(route, read, context);
  const several = (route.design?.shapes.length ?? 0) > 1;
  const aim =
    need.kind !== 'order' && need.kind !== 'extreme'
      ? 'go straight to those rows'
      : 'read the rows in order, and stop early';
  const doubtful = route.design?.served.find(({ castToText }) => castToText)?.castToText;
  const action = sentences(
    several
      ? `Add these indexes, one for each side of the \`OR\`, so that PostgreSQL can ${aim}.`
      : `Add this index, so that PostgreSQL can ${aim}.`,
    doubtful &&
      `Unless ${code(doubtful)} is a varchar, first remove its cast to text, which no index on it can serve.`,
    !context.catalogue && 'A plan does not show which indexes exist, so check that first.',
  );
  if (!need.join?.grouped) return withRisk(action, cures);
  const sql = context.statement && joinedLaterally(context.statement, read, context);
  const lateral = 'Group only the rows that are joined, in a `LATERAL` subquery. The result is the same.';
  return sql ? withRisk(lateral, [...cures, { kind: 'rewrite', sql }]) : { text: lateral };
}

function clearingProposals(obstacles: Obstacle[], cures: Cure[], { statement }: PlanContext): Proposal[] {
  const [{ action, caveat, volatile }] = obstacles as [Obstacle];
  // Two bounds on one column give the same edits, of which the second are dropped.
  const sql = statement?.edited(obstacles.flatMap((obstacle) => obstacle.edits(statement)));
  const andIndex = cures.length > 0 && 'Then it needs this index.';
  const rewrite = sql
    ? withRisk(sentences(action, caveat, andIndex), [...cures, { kind: 'rewrite', sql }])
    : { text: sentences(action, caveat) };
  if (!volatile) return [rewrite];
  const marking =
    'Mark the function STABLE, if it changes nothing and gives one answer throughout a statement. A function that does not would then give wrong results.';
  return [
    withRisk(sentences(marking, andIndex), [{ kind: 'stable-function', function: volatile }, ...cures]),
    rewrite,
  ];
}

/** The application would have to pass a value twice. */
function repeatsPlaceholder({ cures = [] }: Proposal, { statement }: PlanContext): boolean {
  return cures.some((cure) => cure.kind === 'rewrite' && placeholderCaveat(statement?.sql ?? '', cure.sql));
}

function diagnose(read: TableRead, need: Need, context: PlanContext): Waste {
  const measured = selectivityOf(read, need, context);
  const found = flattened(need.conditions).flatMap((condition) => obstacleTo(condition, read, context) ?? []);
  const shareOf: Search['shareOf'] = (condition) =>
    measured(found.find(({ cleared }) => cleared === condition)?.condition ?? condition);
  const permitted = (conditions: Condition[]): Condition[] =>
    conditions.filter((condition) => isLeakproof(condition, read.table));
  const by = (conditions: Condition[]): Route => routeBy(conditions, read, need, context, shareOf);
  const [route, cleared] = [by(permitted(need.conditions)), by(permitted(replaced(need.conditions, found)))];
  const shareBy = ({ design, helps }: Route): number =>
    helps && design ? Math.max(design.share, FEW_ROWS / (read.tableRows ?? Infinity)) : 1;

  const served = flattened(cleared.design?.served ?? []);
  const inTheWay = cleared.helps && !route.isServed && shareBy(route) >= AS_GOOD * shareBy(cleared);
  const obstacles = inTheWay
    ? found.filter((obstacle) => served.some(({ sql }) => sql === obstacle.condition.sql))
    : [];
  const plain =
    route.helps && (curesOf(route, read, context).length > 0 || need.join?.grouped)
      ? [indexProposal(route, read, need, context)]
      : [];
  const clearing =
    obstacles.length > 0 ? clearingProposals(obstacles, curesOf(cleared, read, context), context) : [];
  // Where no index exists either way, one on the expression needs no change to the application.
  const isIndexUsed =
    read.index !== undefined &&
    obstacles.some(({ cleared: { comparison } }) =>
      read.index?.keys.some(({ sql }) => sql === comparison?.key.sql),
    );
  const isRewriteBest =
    clearing[0]?.cures &&
    !need.join &&
    !(plain.length > 0 && repeatsPlaceholder(clearing[0], context)) &&
    (cleared.isServed || isIndexUsed || shareBy(route) > shareBy(cleared) / AS_GOOD);
  const remedies = isRewriteBest ? [...clearing, ...plain] : [...plain, ...clearing];

  const all = read.table?.rowSecurity ? by(need.conditions) : undefined;
  const unguarded =
    all && shareBy(all) < AS_GOOD * Math.min(shareBy(route), shareBy(cleared)) ? all : undefined;
  const passedOver =
    route.existing.share < 1 &&
    route.helps &&
    !need.join?.grouped &&
    !need.join?.followsOrder &&
    (route.isServed || route.existing.share < 0.01)
      ? route.existing.indexes
      : [];
  const { headline, message } = describeWaste(read, need, context);
  const why = obstacles[0]?.why ?? (route.isServed ? undefined : whyUnserved(read, route, need));
  const exists =
    passedOver.length > 0 && `The planner passed over ${listed(passedOver.map(({ name }) => code(name)))}.`;
  const isSure =
    need.needed <= SURELY_HELPS * need.handled &&
    (need.handled >= WORTH_A_WARNING_ROWS || read.ms >= SLOW_ROW_MS * read.rows);
  const cause =
    isRewriteBest && cleared.isServed
      ? 'Unusable index'
      : remedies[0]?.cures?.some(({ kind }) => kind === 'index') && 'Missing index';
  const fallback = remedies.length > 0 ? undefined : whyNoIndexHelps(read, need, route, context);
  return {
    node: read.node,
    ms: need.ms,
    unproven: !isSure || fallback?.unproven,
    headline: cause ? `${cause}: ${headline.replace(/^./, (letter) => letter.toLowerCase())}` : headline,
    message: sentences(message, why, exists),
    remedies: fallback?.remedies ?? remedies,
    ...{ read, need, route, passedOver, unguarded, obstacles },
  };
}

/** For each read that wastes rows, the need that has the best cure. */
export const wasteIn = once((context): Waste[] =>
  tableReadsOf(context).flatMap((read) => {
    withCollations(flattened(read.conditions), read, context);
    const diagnoses = needsOf(read, context).map((need) => diagnose(read, need, context));
    const isCured = ({ remedies }: Waste): boolean => remedies[0]?.cures !== undefined;
    // Unless it is mistaken, a planner that has the index for a join or an order knows better than to use it.
    const standing = diagnoses.find(
      ({ need, passedOver }) => need.kind === 'filter' || passedOver.length > 0,
    );
    return diagnoses.find(isCured) ?? standing ?? [];
  }),
);
