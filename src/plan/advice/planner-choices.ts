// The planner knows a better plan, and was kept from it: by a setting, or by not seeing the values.
import { formatFigure } from '../../units';
import { type Advisor, COSTS_OF_PLAN, type Suggestion } from '../advisor';
import type { Catalogue } from '../catalogue';
import { figureOf, type PlanContext } from '../context';
import type { Proposal } from '../cures/cure';
import { type Explain, type ExplainNode, numberIn, textIn } from '../explain';
import { labelOf } from '../label';
import { wasteIn } from '../waste/diagnose';
import { code, listed, ms, named, sentences } from '../wording';
import { whyCauseIsHidden } from './scans';

const FAR_CHEAPER = 3;
/** Up to PostgreSQL 17, what a node that is switched off adds to the cost. */
export const DISABLE_COST = 1e10;
const SOURCES: Record<string, string> = {
  ...{
    user: 'for this role',
    database: 'for this database',
    'database user': 'for this role in this database',
  },
  ...{
    'configuration file': 'for the whole server',
    session: 'before the statement',
    client: 'by the connection',
  },
};

/** The settings that may keep the planner from its best plan. A lower page cost is ordinary tuning. */
export function restrictiveSettings({ settings }: Catalogue): string[] {
  return Object.entries(settings).flatMap(([name, { value = '', bootValue = '' } = {}]) => {
    if (name.startsWith('enable_')) return value === 'off' && bootValue === 'on' ? name : [];
    if (/^(?:random_page|cpu_index_tuple)_cost$/.test(name))
      return Number(value) > Number(bootValue) ? name : [];
    return /_collapse_limit$|^seq_page_cost$/.test(name) && Number(value) < Number(bootValue) / 2 ? name : [];
  });
}

export function costOf({ nodes: [root] }: Pick<Explain, 'nodes'> | Pick<PlanContext, 'nodes'>): number {
  return root ? figureOf(root, 'Total Cost') % DISABLE_COST : 0;
}

/** The nodes of one plan that the other lacks. */
export function onlyIn(
  { nodes }: { nodes: readonly ExplainNode[] },
  other: { nodes: readonly ExplainNode[] },
): ExplainNode[] {
  const labels = new Set(other.nodes.map(labelOf));
  return nodes.filter((node) => !labels.has(labelOf(node)));
}

function costliest(nodes: readonly ExplainNode[], context: PlanContext): ExplainNode | undefined {
  return nodes.toSorted((a, b) => context.selfMs(b) - context.selfMs(a))[0];
}

/** What another plan would save, where it is far cheaper or uses an index that this one passed over. */
function savingBy(
  other: Explain,
  context: PlanContext,
  costsCompare: boolean,
): Pick<Suggestion, 'node' | 'ms'> | undefined {
  const used = other.nodes.map(({ fields }) => textIn(fields, 'Index Name'));
  const waste = wasteIn(context).find(({ passedOver }) => passedOver.some(({ name }) => used.includes(name)));
  if (waste) return { node: waste.node, ms: waste.ms };
  const isCheaper = costsCompare && costOf(other) * FAR_CHEAPER <= costOf(context);
  const node = costliest(onlyIn(context, other), context);
  return node && isCheaper
    ? { node, ms: context.wholeMs * (1 - costOf(other) / costOf(context)) }
    : undefined;
}

function instead(other: Explain, context: PlanContext): string {
  const better = onlyIn(other, context);
  const node = better.find(({ fields }) => 'Index Name' in fields) ?? better[0];
  return node ? named(node) : 'another plan';
}

export const plannerSetting: Advisor = {
  id: 'planner-setting',
  title: 'Planner setting',
  ruledOut: 'No setting keeps the planner from a much better plan.',
  explains: [...COSTS_OF_PLAN, 'misestimate'],
  foresees: true,
  blindSpot: whyCauseIsHidden,
  advise(context) {
    const { catalogue, withDefaults } = context;
    const names = catalogue ? restrictiveSettings(catalogue) : [];
    const saving =
      withDefaults && savingBy(withDefaults, context, !names.some((name) => name.endsWith('_cost')));
    if (!catalogue || !withDefaults || !saving?.node) return [];
    const written = names.map((name) => `${name} = ${catalogue.settings[name]?.value}`);
    const where = SOURCES[catalogue.settings[names[0] ?? '']?.source ?? ''];
    return [
      {
        ...saving,
        headline: `${written[0]} forces a slow plan`,
        message: `${listed(written.map(code))} ${names.length > 1 ? 'are' : 'is'} set${where ? ` ${where}` : ''}, so the planner chose ${named(saving.node)}. With PostgreSQL's defaults it would choose ${instead(withDefaults, context)}.`,
        remedies: [
          {
            text:
              where === SOURCES.session
                ? 'Remove that `SET`, or undo it.'
                : "Go back to the default. Connections that are open keep the old value, so restart the application's pool. Other statements' plans can change too: if one needs the setting, give it a `SET LOCAL` of its own.",
            cures: names.map((name) => ({ kind: 'default-setting', name, catalogue })),
          },
        ],
      },
    ];
  },
};

const GENERIC =
  'A prepared statement may get a generic plan: one that is made once, without looking at its values.';
const PLAN_EACH_TIME: Proposal = {
  text: "Have each execution planned with its values, which adds the planning time to each. Run this on the application's connections, or set it for their role.",
  cures: [{ kind: 'setting', name: 'plan_cache_mode', value: 'force_custom_plan' }],
};

function genericInUse(custom: Explain, context: PlanContext): Suggestion | undefined {
  const saving = savingBy(custom, context, true);
  const { catalogue } = context;
  if (!saving?.node || !catalogue) return undefined;
  const { source = '' } = catalogue.settings.plan_cache_mode ?? {};
  const isLasting = !/^(?:session|client)$/.test(source);
  const undo: Proposal = {
    text: "Stop forcing generic plans. Connections that are open keep the old value, so restart the application's pool.",
    cures: [{ kind: 'default-setting', name: 'plan_cache_mode', catalogue }],
  };
  return {
    ...saving,
    headline: 'The generic plan is slow for these values',
    message: `${GENERIC} Here \`plan_cache_mode\` forces that, and it uses ${named(saving.node)}. Planned with these values, it would use ${instead(custom, context)}.`,
    remedies: isLasting ? [undo, PLAN_EACH_TIME] : [PLAN_EACH_TIME],
  };
}

function genericLooming(generic: Explain, context: PlanContext): Suggestion | undefined {
  const { stoppedAtMs } = context.prepared ?? {};
  const genericMs = numberIn(generic.fields, 'Execution Time') ?? stoppedAtMs;
  const took = `${stoppedAtMs ? 'over ' : ''}${ms(genericMs ?? 0)}`;
  const isWorse =
    genericMs === undefined
      ? costOf(generic) >= 10 * costOf(context)
      : genericMs >= FAR_CHEAPER * context.wholeMs + 5;
  if (!isWorse || onlyIn(generic, context).length === 0) return undefined;
  const ratio = formatFigure(costOf(generic) / costOf(context), 'times');
  return {
    ms: genericMs === undefined ? Infinity : genericMs - context.wholeMs,
    // PostgreSQL keeps to custom plans for as long as it expects them to be cheaper.
    unproven: genericMs === undefined,
    headline:
      genericMs === undefined
        ? 'A prepared statement could get a slower plan'
        : `Once prepared, it takes ${took}`,
    message: sentences(
      GENERIC,
      `This one's would use ${instead(generic, context)}.`,
      genericMs === undefined
        ? `The planner expects that to cost ${ratio} as much for these values, and picks it only if the application also asks for commoner ones.`
        : `That took ${took}, against ${ms(context.wholeMs)}. It looks cheaper to the planner, so expect it from a statement's sixth execution on.`,
    ),
    remedies: [PLAN_EACH_TIME],
  };
}

export const genericPlan: Advisor = {
  id: 'generic-plan',
  title: 'Generic plan',
  ruledOut: 'The statement has no parameters, or its plan is as good without their values.',
  explains: [...COSTS_OF_PLAN, 'misestimate'],
  foresees: true,
  blindSpot: (context) =>
    context.prepared && !context.prepared.other
      ? 'Its plans with and without values could not be compared.'
      : whyCauseIsHidden(context),
  advise(context) {
    const { isGeneric, other } = context.prepared ?? {};
    const suggestion = other && (isGeneric ? genericInUse(other, context) : genericLooming(other, context));
    return suggestion ? [suggestion] : [];
  },
};
