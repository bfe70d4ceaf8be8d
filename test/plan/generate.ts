// Constructed plans of any size.
interface Node {
  type: string;
  ms: number;
  children?: Node[];
}

const scan: Node = { type: 'Seq Scan', ms: 1 };

/** An Append over many partitions. */
export const wide = (nodes: number): Node => ({
  type: 'Append',
  ms: nodes,
  children: Array(nodes - 1).fill(scan),
});

export const deep = (nodes: number): Node =>
  nodes === 1 ? scan : { type: 'Limit', ms: nodes, children: [deep(nodes - 1)] };

export function asText({ type, ms, children = [] }: Node, depth = 0): string {
  const indent = depth === 0 ? '' : `${' '.repeat(6 * depth - 4)}->  `;
  const figures = `(cost=0.00..${ms}.00 rows=1 width=4) (actual time=0.001..${ms}.000 rows=1 loops=1)`;
  const own =
    children.length > 0
      ? `${indent}${type}  ${figures}`
      : `${indent}${type} on part  ${figures}\n${' '.repeat(6 * depth + 2)}Rows Removed by Filter: 5000`;
  return [own, ...children.map((child) => asText(child, depth + 1))].join('\n');
}

export function asJson(root: Node): string {
  const fieldsOf = ({ type, ms, children }: Node) => ({
    'Node Type': type,
    'Total Cost': ms,
    'Plan Rows': 1,
    'Actual Total Time': ms,
    'Actual Rows': 1,
    'Actual Loops': 1,
    ...(children
      ? { Plans: children.map(fieldsOf) }
      : { 'Relation Name': 'part', 'Rows Removed by Filter': 5000 }),
  });
  return JSON.stringify([{ Plan: fieldsOf(root) }], undefined, 1);
}

export function asYaml(root: Node): string {
  const linesOf = ({ type, ms, children }: Node, indent: string, lead = indent): string[] => [
    `${lead}Node Type: "${type}"`,
    ...[`Actual Total Time: ${ms}`, 'Actual Loops: 1'].map((line) => indent + line),
    ...(children ? [`${indent}Plans: `] : []),
    ...(children ?? []).flatMap((child) => linesOf(child, `${indent}    `, `${indent}  - `)),
  ];
  return ['- Plan: ', ...linesOf(root, '    ')].join('\n');
}

export function asXml({ type, ms, children }: Node): string {
  const plans = children ? `<Plans>\n${children.map(asXml).join('\n')}\n</Plans>` : '';
  return `<Plan><Node-Type>${type}</Node-Type><Total-Cost>${ms}</Total-Cost>${plans}</Plan>`;
}
