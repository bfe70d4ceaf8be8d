// Work that did not fit in work_mem, and the work_mem in which it would.
import { spreadOf, sum } from '../../statistics';
import { type ExplainNode, groupsIn, numberIn } from '../explain';
import { inputsOf, loopsOf, totalRows } from '../nodes';
import {
  type Advisor,
  BLOCK_BYTES,
  bytes,
  count,
  eachNode,
  figureOf,
  named,
  type Scene,
  type Suggestion,
} from './scene';

const KB = 1024;
const MB = 1024 * KB;
/** Room for rows that are shared out unevenly, or are wider than estimated. */
const HEADROOM = 1.25;
/** More than this for one node of one query is a risk to the server. */
const LARGE_WORK_MEM = 1024 * MB;

const powerOfTwo = (value: number): number => 2 ** Math.ceil(Math.log2(Math.max(1, value)));

function workMem(neededBytes: number, otherwise: string): Pick<Suggestion, 'remedy' | 'code'> {
  const megabytes = powerOfTwo((neededBytes * HEADROOM) / MB);
  const remedy =
    megabytes * MB > LARGE_WORK_MEM
      ? `It would need a \`work_mem\` of about ${bytes(megabytes * MB)}, which few servers can spare. First try to ${otherwise}.`
      : `A \`work_mem\` of about ${bytes(megabytes * MB)} would do. Each sort, hash and worker may take that much, ` +
        `so set it for this transaction or role, not for the server. Or ${otherwise}.`;
  return { remedy, code: `SET LOCAL work_mem = '${megabytes}MB';` };
}

/** The leader's figures and each worker's. */
function perProcess(node: ExplainNode): ExplainNode['fields'][] {
  return [node.fields, ...groupsIn(node.fields, 'Workers')];
}

function hashMultiplier({ settings }: Scene): number {
  return Number(settings?.hash_mem_multiplier ?? 1);
}

function spilledSort(node: ExplainNode, scene: Scene): Suggestion | undefined {
  const spills = perProcess(node)
    .filter((fields) => fields['Sort Space Type'] === 'Disk')
    .map((fields) => (numberIn(fields, 'Sort Space Used') ?? 0) * KB);
  const [input] = inputsOf(node);
  if (sum(spills) === 0 || !input) return undefined;
  const rows = Math.max(1, figureOf(input, 'Actual Rows'));
  const rowBytes = sum(spills) / spills.length / rows;
  // In memory a row has a header, is rounded up by the allocator, and takes a slot in the sort's array.
  const neededBytes = (spreadOf(spills).high / rowBytes) * (powerOfTwo(rowBytes + 10) + 16 + 24);
  return {
    node,
    ms: scene.selfMs(node),
    headline: `A sort spills ${bytes(sum(spills))} to disk`,
    message: `${named(node)} wrote ${bytes(sum(spills))} of temporary files to order ${count(totalRows(input))} rows.`,
    ...workMem(neededBytes, 'sort fewer or narrower rows, or read them in order from an index'),
  };
}

function spilledHash(node: ExplainNode, scene: Scene): Suggestion | undefined {
  const batches = figureOf(node, 'Hash Batches');
  if (batches <= 1) return undefined;
  const shared = node.fields['Parallel Aware'] === true;
  // The planner sets the batches from its estimate, so that must fit too.
  const rows = Math.max(figureOf(node, 'Actual Rows'), figureOf(node, 'Plan Rows'));
  const byRows = rows * (figureOf(node, 'Plan Width') + 56);
  // An estimated width can be far too small. The files tell the real one; the batches only bound it, since
  // one very common key multiplies them.
  const processes = shared ? Math.max(1, loopsOf(node)) : 1;
  const fileBytes =
    ((scene.shown(node)?.buffers?.tempWritten ?? 0) * BLOCK_BYTES) / Math.max(1, loopsOf(node));
  const byFiles = (fileBytes * batches) / (batches - 1) + rows * 24;
  const byBatches = (figureOf(node, 'Peak Memory Usage') * KB * batches) / processes;
  const neededBytes = Math.max(byRows, Math.min(byBatches, fileBytes > 0 ? byFiles : 4 * byRows));
  return {
    node,
    ms: scene.selfMs(node) + (node.parent ? scene.selfMs(node.parent) : 0),
    headline: `A hash join spills to disk in ${count(batches)} batches`,
    message: `The hash table of ${named(node.parent ?? node)} did not fit in memory, so both sides went through temporary files in ${count(batches)} batches.`,
    ...workMem(neededBytes / hashMultiplier(scene), 'join fewer rows or columns'),
  };
}

function spilledAggregate(node: ExplainNode, scene: Scene): Suggestion | undefined {
  const largest = (key: string): number =>
    spreadOf(perProcess(node).map((fields) => numberIn(fields, key) ?? 0)).high;
  const diskBytes = largest('Disk Usage') * KB;
  if (diskBytes === 0) return undefined;
  const groups = Math.max(figureOf(node, 'Actual Rows') + figureOf(node, 'Rows Removed by Filter'), 1);
  const byGroups = groups * (200 + 2 * figureOf(node, 'Plan Width')) + diskBytes;
  const byBatches = largest('Peak Memory Usage') * KB * largest('HashAgg Batches');
  return {
    node,
    ms: scene.selfMs(node),
    headline: `Grouping spills ${bytes(diskBytes)} to disk`,
    message: `${named(node)} could not hold its ${count(groups)} groups in memory, and wrote ${bytes(diskBytes)} of temporary files.`,
    ...workMem(
      Math.min(byGroups, byBatches || Infinity) / hashMultiplier(scene),
      'filter the rows before grouping them',
    ),
  };
}

export const diskSpill: Advisor = {
  id: 'disk-spill',
  advise: (scene) => [
    ...eachNode(['Sort'], spilledSort)(scene),
    ...eachNode(['Hash'], spilledHash)(scene),
    ...eachNode(['Aggregate'], spilledAggregate)(scene),
  ],
};

/** What a bitmap needs to remember each row of one page. */
const PAGE_ENTRY_BYTES = 64;

export const lossyBitmap: Advisor = {
  id: 'lossy-bitmap',
  advise: eachNode(['Bitmap Heap Scan'], (node, scene) => {
    const [lossy, exact] = [figureOf(node, 'Lossy Heap Blocks'), figureOf(node, 'Exact Heap Blocks')];
    const rechecked = figureOf(node, 'Rows Removed by Index Recheck') * loopsOf(node);
    const [index] = inputsOf(node);
    if (lossy === 0 || rechecked === 0 || !index) return undefined;
    // A BRIN index is lossy by design, whatever the memory. It alone gives no exact page, and ten rows for each.
    const processes = scene.processes(node);
    if (exact === 0 && (totalRows(index) === 10 * lossy || (processes > 1 && totalRows(index) % 10 === 0)))
      return undefined;
    const pages = ((lossy + exact) * processes * processes) / Math.max(1, loopsOf(node));
    return {
      node,
      ms: (scene.selfMs(node) * rechecked) / (rechecked + totalRows(node)),
      headline: `A lossy bitmap rechecks ${count(rechecked)} rows`,
      message: `The bitmap of ${named(node)} ran out of memory and kept only the page numbers of ${count(lossy)} pages. Every row on them was tested again, ${count(rechecked)} in vain.`,
      ...workMem(pages * PAGE_ENTRY_BYTES, 'make the index condition more selective'),
    };
  }),
};
