// A text plan's lines as nodes with their fields, in print order and not yet as a tree.
import { failAt, type Fields, LIMITS, TOO_MANY_NODES } from '../explain';
import { isRemoteWork } from './citus';
import { FIGURES_START, isKnownHeading, parseHeading, readFigures } from './heading';
import { ANY_LABEL, ARROW, KNOWN_LABEL, SUBPLAN, SUMMARY } from './labels';
import { indentOf, type Line } from './lines';
import { readProperty, triggerFields } from './properties';

export interface Entry {
  line: number;
  indent: number;
  heading: string;
  type: string;
  fields: Fields;
  /** The heading just above it, such as `SubPlan 1`. */
  subplan?: { name: string; indent: number };
}

/** `Worker 0:`, `JIT:` or `Planning:`, which take the lines after them. */
interface Group {
  indent: number;
  fields: Fields;
  kind: string;
}

/** The detail that keeps a node's lines which were not understood. */
const UNREAD = 'Not understood';
const OF_TASKS = /^(?:Task Count|Tasks Shown|Tuple data received from nodes):/;
const JIT_LINE = /^(?:Functions|Options|Timing):/;

function append(fields: Fields, key: string, item: unknown): void {
  const list = fields[key];
  if (Array.isArray(list)) list.push(item);
  else fields[key] = [item];
}

/** Its figures show a node even where its arrow is lost. */
function startsNode(text: string): boolean {
  if (ARROW.test(text)) return text !== '->';
  return (
    !ANY_LABEL.test(text) &&
    FIGURES_START.test(text) &&
    isKnownHeading(text.split(FIGURES_START)[0]?.trim() ?? '')
  );
}

export class Entries {
  readonly nodes: Entry[] = [];
  readonly summary: Fields = {};
  readonly unread: Line[] = [];
  private subplan: Entry['subplan'];
  private groups: Group[] = [];
  /** Once a plan's summary has begun: the whole's, or a remote plan's. */
  private summaryOf?: Fields;
  /** Citus's scans and tasks, whose lines may follow the plans under them. */
  private readonly scans: Entry[] = [];
  private readonly tasks: Entry[] = [];
  private readonly margin: number;
  private readonly lastJit: Line | undefined;

  constructor(lines: readonly Line[]) {
    const top = lines[0]?.text ?? '';
    this.margin = (ARROW.test(top.trim()) || SUBPLAN.test(top.trim()) ? 0 : indentOf(top)) + 2;
    this.lastJit = lines.findLast(({ text }) => text.trim() === 'JIT:');
    for (const line of lines) {
      const [text, indent] = [line.text.trim(), indentOf(line.text)];
      if (SUBPLAN.test(text) && !text.startsWith('CTE Scan')) this.subplan = { name: text, indent };
      else if (this.nodes.length === 0 || startsNode(text)) this.addNode(line);
      else this.addDetail(line);
    }
  }

  private keep(line: Line, rest: string | undefined, fields: Fields): void {
    if (!rest) return;
    this.unread.push({ number: line.number, text: rest });
    append(fields, UNREAD, rest);
  }

  private addNode(line: Line): void {
    if (this.nodes.length >= LIMITS.nodes) failAt(line.number, TOO_MANY_NODES);
    const { heading, type, fields, rest } = parseHeading(line.text.trim().replace(ARROW, ''));
    const entry = {
      line: line.number,
      // To where its arrow is, or would have been.
      indent: indentOf(line.text) - (this.nodes.length === 0 || line.text.includes('-> ') ? 0 : 4),
      heading,
      type,
      fields,
      subplan: this.subplan,
    };
    this.nodes.push(entry);
    this.keep(line, rest, fields);
    if (type === 'Custom Scan') this.scans.push(entry);
    if (isRemoteWork(entry)) this.tasks.push(entry);
    [this.subplan, this.groups, this.summaryOf] = [undefined, [], undefined];
  }

  /** Where the indentation is lost, a group's lines are known by what they say. */
  private holds({ indent, kind }: Group, line: Line): boolean {
    const text = line.text.trim();
    if (text.startsWith('Worker ')) return false;
    if (kind === 'JIT' && KNOWN_LABEL.test(text)) return JIT_LINE.test(text);
    if (indentOf(line.text) > indent + 1) return true;
    if (kind === 'JIT') return false;
    if (kind === 'Planning') return !SUMMARY.test(text);
    if (Math.min(indent, indentOf(line.text)) >= this.margin) return false;
    return !SUMMARY.test(text) || (text === 'JIT:' && line !== this.lastJit);
  }

  private ownerOf(text: string, indent: number): Fields {
    const within = (open: Entry[]): Entry | undefined => {
      while ((open.at(-1)?.indent ?? -1) > indent) open.pop();
      return open.at(-1);
    };
    const current = this.nodes.at(-1)?.fields ?? {};
    if (OF_TASKS.test(text)) return within(this.scans)?.fields ?? current;
    if (!SUMMARY.test(text)) return this.summaryOf ?? current;
    this.summaryOf = within(this.tasks)?.fields ?? this.summary;
    if (text.startsWith('Execution ')) this.tasks.pop();
    return this.summaryOf;
  }

  private addDetail(line: Line): void {
    const [text, indent] = [line.text.trim(), indentOf(line.text)];
    const holder = this.groups.findLastIndex((group) => this.holds(group, line));
    this.groups.length = holder + 1;
    const fields = this.groups.at(-1)?.fields ?? this.ownerOf(text, indent);
    const type = this.summaryOf ? '' : (this.nodes.at(-1)?.type ?? '');
    const [, worker, said = ''] = /^Worker (\d+): *(.*)$/s.exec(text) ?? [];
    if (worker !== undefined) {
      const about = said.startsWith('actual') ? readFigures(`(${said})`) : readProperty(said, type);
      const own = { 'Worker Number': Number(worker), ...about.fields };
      append(fields, 'Workers', own);
      this.keep(line, about.rest, fields);
      this.groups.push({ indent, fields: own, kind: 'Worker' });
    } else if (/^(?:JIT|Planning):$/.test(text) && this.groups.length < 2) {
      const [kind, own] = [text.slice(0, -1), {}];
      fields[kind] = own;
      this.groups.push({ indent, fields: own, kind });
    } else if (this.summaryOf && text.startsWith('Trigger ') && /\bcalls=\d+$/.test(text)) {
      append(fields, 'Triggers', triggerFields(text));
    } else {
      const property = text.startsWith('Trigger ') ? { fields: {}, rest: text } : readProperty(text, type);
      for (const [key, value] of Object.entries(property.fields)) {
        // Grouping sets print one `Group Key` line each.
        const earlier = fields[key];
        fields[key] =
          typeof earlier === 'string' && typeof value === 'string' ? `${earlier}; ${value}` : value;
      }
      this.keep(line, property.rest, fields);
    }
  }
}
