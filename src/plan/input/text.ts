// EXPLAIN's text format, whose indentation is its tree.
import { codeSpan } from '../../record/prose';
import { addNode, type Explain, type ExplainNode, failAt, type Fields } from '../explain';
import { inputsOf } from '../nodes';
import { indentOf, type Line } from './lines';
import { figureFields, parseHeading } from './heading';
import { propertyFields, triggerFields } from './properties';
import { ARROW, planLinesOf, SUBPLAN, SUMMARY } from './unwrap';

const TWO_INPUTS = /Join$|^(?:Nested Loop|Recursive Union|BitmapAnd|BitmapOr)$/;
const ONE_INPUT =
  /^(?:Aggregate|Bitmap Heap Scan|Gather|Gather Merge|Group|Hash|(?:Incremental )?Sort|Limit|LockRows|Materialize|Memoize|ProjectSet|Subquery Scan|Unique|WindowAgg)$/;
const COPY_AGAIN = 'Copy the plan again, whole.';

/** A node, or a heading such as `SubPlan 1`, that deeper lines belong to. */
interface Level {
  indent: number;
  node: ExplainNode;
  subplan?: string;
}

/** `Worker 0:`, `JIT:` or `Planning:`, which take the deeper lines after them. */
interface Group {
  indent: number;
  fields: Fields;
}

function append(fields: Fields, key: string, item: Fields): void {
  const list = fields[key];
  if (Array.isArray(list)) list.push(item);
  else fields[key] = [item];
}

function isUnclosed(text: string): boolean {
  const bare = text.replace(/'[^']*'|"[^"]*"/g, '');
  return bare.split('(').length > bare.split(')').length;
}

/** A plan that is cut at the end of a line, or has lost its indentation, would otherwise be misread. */
function checkWhole(nodes: readonly ExplainNode[], numbers: readonly number[], last: Line): void {
  const figures = ['Total Cost', 'Actual Loops'].filter((key) => nodes[0] && key in nodes[0].fields);
  for (const node of nodes) {
    const line = numbers[node.index] ?? last.number;
    if (figures.some((key) => !(key in node.fields)))
      failAt(line, `this node's figures are missing. ${COPY_AGAIN}`);
  }
  const text = last.text.trim();
  if (
    isUnclosed(text) ||
    SUBPLAN.test(text) ||
    (/^(?:Planning|Execution) T/.test(text) && !/\d ?ms/.test(text))
  ) {
    failAt(last.number, `the plan is cut short here. ${COPY_AGAIN}`);
  }
  for (const node of nodes.toReversed()) {
    const needed = TWO_INPUTS.test(node.type) ? 2 : ONE_INPUT.test(node.type) ? 1 : 0;
    // A node's cost includes its input's, so one that costs nothing is not missing any.
    if (inputsOf(node).length >= needed || node.fields['Total Cost'] === 0) continue;
    const problem = `${codeSpan(node.heading ?? node.type)} lacks an input: the plan is cut short at line ${last.number}, or has lost its indentation.`;
    failAt(numbers[node.index] ?? last.number, `${problem} ${COPY_AGAIN}`);
  }
}

/** Undefined when the lines hold no text plan. `more` is the line of a further one. */
export function parseTextPlan(all: readonly Line[]): { explain: Explain; more?: number } | undefined {
  const { lines: [first, ...rest] = [], more } = planLinesOf(all) ?? {};
  if (!first) return undefined;
  const nodes: ExplainNode[] = [];
  const root = addNode(nodes, parseHeading(first.text, first.number), first.number);
  const numbers = [first.number];
  const summary: Fields = {};
  const levels: Level[] = [];
  let groups: Group[] = [];
  let [current, inSummary] = [root, false];

  for (const { number, text: line } of rest) {
    const [text, indent] = [line.trim(), indentOf(line)];
    if (ARROW.test(text) || SUBPLAN.test(text)) {
      while ((levels.at(-1)?.indent ?? -1) >= indent) levels.pop();
      const { node: parent, subplan } = levels.at(-1) ?? { node: root };
      if (ARROW.test(text)) {
        current = addNode(nodes, { ...parseHeading(text.slice(2), number), parent }, number);
        numbers.push(number);
        if (subplan) current.fields['Subplan Name'] = subplan;
        if (subplan)
          current.fields['Parent Relationship'] = subplan.startsWith('SubPlan') ? 'SubPlan' : 'InitPlan';
      }
      levels.push(ARROW.test(text) ? { indent, node: current } : { indent, node: parent, subplan: text });
      [groups, inSummary] = [[], false];
      continue;
    }

    groups = groups.filter((group) => group.indent < indent);
    inSummary ||= groups.length === 0 && SUMMARY.test(text);
    const fields = groups.at(-1)?.fields ?? (inSummary ? summary : current.fields);
    const [, worker, said] = /^Worker (\d+): *(.*)$/s.exec(text) ?? [];
    if (worker !== undefined) {
      const about = said?.startsWith('actual')
        ? figureFields(`(${said})`, number)
        : said && propertyFields(said, current.type);
      const own = { 'Worker Number': Number(worker), ...about };
      append(fields, 'Workers', own);
      groups.push({ indent, fields: own });
    } else if (/^(?:JIT|Planning):$/.test(text) && groups.length < 2) {
      const own = {};
      fields[text.slice(0, -1)] = own;
      groups.push({ indent, fields: own });
    } else if (inSummary && text.startsWith('Trigger ')) {
      append(summary, 'Triggers', triggerFields(text));
    } else {
      for (const [key, value] of Object.entries(propertyFields(text, inSummary ? '' : current.type))) {
        // Grouping sets print one `Group Key` line each.
        const earlier = fields[key];
        fields[key] =
          typeof earlier === 'string' && typeof value === 'string' ? `${earlier}; ${value}` : value;
      }
    }
  }
  checkWhole(nodes, numbers, rest.at(-1) ?? first);
  return { explain: { nodes: [root, ...nodes.slice(1)], fields: summary }, more };
}
