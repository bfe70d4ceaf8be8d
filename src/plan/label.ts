// The heading that a text plan would give a node of a JSON plan.
import { QuoteUtils } from '@pgsql/quotes';
import { type ExplainNode, textIn } from './explain';

export const AGGREGATE_NAMES: Record<string, string> = {
  Plain: 'Aggregate',
  Sorted: 'GroupAggregate',
  Hashed: 'HashAggregate',
  Mixed: 'MixedAggregate',
};

const TARGET_KEYS = ['Relation Name', 'Function Name', 'Table Function Name', 'CTE Name', 'Tuplestore Name'];

/** In quotes only where PostgreSQL needs them, as for `order`. */
export function quoteName(name: string): string {
  return QuoteUtils.quoteIdentifier(name);
}

function operationOf({ type, fields }: ExplainNode): string {
  const text = (key: string): string => textIn(fields, key) ?? '';
  const join = text('Join Type') === 'Inner' ? '' : text('Join Type');
  switch (type) {
    case 'Aggregate': {
      const mode = text('Partial Mode') === 'Simple' ? '' : text('Partial Mode');
      const strategy = text('Strategy');
      return `${mode} ${Object.hasOwn(AGGREGATE_NAMES, strategy) ? AGGREGATE_NAMES[strategy] : type}`.trim();
    }
    case 'Nested Loop':
      return join ? `${type} ${join} Join` : type;
    case 'Hash Join':
    case 'Merge Join':
      return join ? type.replace('Join', `${join} Join`) : type;
    case 'ModifyTable':
      return text('Operation') || type;
    case 'Foreign Scan':
      return ['', 'Select'].includes(text('Operation')) ? type : `Foreign ${text('Operation')}`;
    case 'Custom Scan':
      return text('Custom Plan Provider') ? `${type} (${text('Custom Plan Provider')})` : type;
    case 'SetOp':
      return `${text('Strategy') === 'Hashed' ? 'HashSetOp' : type} ${text('Command')}`.trim();
    default:
      return type;
  }
}

/** The table, ready for SQL, with its schema where the plan gives one. */
export function tableOf({ fields }: ExplainNode): string | undefined {
  const [schema, name] = [textIn(fields, 'Schema'), textIn(fields, 'Relation Name')];
  return name && (schema ? `${quoteName(schema)}.${quoteName(name)}` : quoteName(name));
}

export function labelOf(node: ExplainNode): string {
  if (node.heading) return node.heading;
  const { fields } = node;
  const [index, alias] = [textIn(fields, 'Index Name'), textIn(fields, 'Alias')];
  const target = TARGET_KEYS.map((key) => textIn(fields, key)).find(Boolean);
  const names = [target, alias === target ? undefined : alias].flatMap((name) =>
    name ? quoteName(name) : [],
  );
  return [
    fields['Parallel Aware'] === true && 'Parallel',
    fields['Async Capable'] === true && 'Async',
    operationOf(node),
    fields['Scan Direction'] === 'Backward' && 'Backward',
    index && `${node.type === 'Bitmap Index Scan' ? 'on' : 'using'} ${quoteName(index)}`,
    names.length > 0 && `on ${names.join(' ')}`,
  ]
    .filter(Boolean)
    .join(' ');
}
