// A GIN index whose newest entries wait in a list that each search must read.
import { type Advisor, ASK_THE_SERVER, COSTS_OF_WORK, eachNode, whyNoBlocks } from '../advisor';
import type { PlanContext } from '../context';
import { type ExplainNode, textIn } from '../explain';
import { pathAbove } from '../waste/paths';
import { count, counted, named } from '../wording';

const PENDING_BLOCKS = 80;
const PENDING_ROWS = 500;

function readsMuchForLittle(node: ExplainNode, context: PlanContext): boolean {
  const blocks = (context.blocks(node) ?? 0) / Math.max(1, context.loops(node));
  const isGin = / (?:@>|&&|@@|\?[|&]?|~~\*?) /.test(textIn(node.fields, 'Index Cond') ?? '');
  return (
    node.type === 'Bitmap Index Scan' &&
    isGin &&
    blocks >= PENDING_BLOCKS &&
    context.rows(node) < 100 * blocks
  );
}

export const ginPendingList: Advisor = {
  id: 'gin-pending-list',
  title: 'Pending list of a GIN index',
  ruledOut: 'No costly search of a GIN index goes through a long pending list.',
  explains: [...COSTS_OF_WORK, 'inefficient-index'],
  blindSpot: (context) =>
    whyNoBlocks(context) ??
    (!context.catalogue && context.nodes.some((node) => readsMuchForLittle(node, context))
      ? ASK_THE_SERVER
      : undefined),
  advise: eachNode(['Bitmap Index Scan'], (node, context) => {
    const table = pathAbove(node)
      .map((above) => context.table(above))
      .find(Boolean);
    const index = table?.indexes?.find(
      ({ name, method }) => method === 'gin' && name === textIn(node.fields, 'Index Name'),
    );
    const hasList =
      index && !index.options?.some((option) => /^fastupdate=(?:off|false|0|no)$/i.test(option));
    const isPending = table && table.insertedSinceVacuum + table.deadRows >= PENDING_ROWS;
    if (!hasList || !isPending || !readsMuchForLittle(node, context)) return undefined;
    return {
      node,
      ms: context.selfMs(node),
      headline: `${index.name} has a long pending list`,
      message: `${named(node)} read ${count(context.blocks(node) ?? 0)} blocks for ${counted(context.rows(node), 'row')}. A GIN index keeps new entries in an unsorted pending list until the next VACUUM, and each search reads all of that list.`,
      remedies: [
        {
          text: "Turn the list off, and merge what it holds. Each write then updates the index itself, which is slower. The `ALTER` blocks the table's queries for a moment.",
          cures: [{ kind: 'no-pending-list', index }],
        },
      ],
    };
  }),
};
