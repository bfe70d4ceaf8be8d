// Visits every string of a record, whatever its field, so that one added later is redacted too.
import { isObject } from '../objects';

export interface Place {
  /** The nearest name for the value, as lower-case words: its key, its own `label`, or its column's. */
  label: string;
  /** `manual`: written into a playbook or probe. `tool`: a shell command, or what it printed. */
  voice: 'manual' | 'tool' | 'other';
}

export type Visit = (text: string, place: Place) => string;

/** Enums, ids and times, which the schema or a view depends on. Facts may have any name, and are not exempt. */
const STRUCTURAL = new Set([
  ...['id', 'kind', 'status', 'verdict', 'severity', 'impact', 'unit', 'tone', 'basis', 'shell', 'type'],
  ...['steps', 'playbook', 'startedAt', 'finishedAt', 'pgplumbVersion'],
]);
const MANUAL = new Set(['question', 'why', 'howToRead', 'runs', 'summary', 'title', 'healthy', 'remedies']);
const JSON_STRING = /"([^"\\\n]*(?:\\.[^"\\\n]*)*)(?:"(\s*:)?|\\?$)/gm;
const UNREADABLE = 'Removed: text in this form cannot be redacted reliably.';

type Fields = Record<string, unknown>;

function wordsOf(name: unknown): string {
  return String(name)
    .replace(/(?<=[a-z])(?=[A-Z])|[_-]/g, ' ')
    .toLowerCase();
}

/** Edits in place, which keeps the layout and copes with truncated output. */
function mapJsonStrings(json: string, visit: Visit): string {
  let label = '';
  return json.replace(JSON_STRING, (written, content: string, colon?: string) => {
    if (colon) {
      label = wordsOf(content);
      return written;
    }
    try {
      return JSON.stringify(visit(JSON.parse(`"${content}"`) as string, { label, voice: 'other' }));
    } catch {
      return '"…"';
    }
  });
}

function mapEvidence(evidence: Fields, visit: Visit): Fields {
  const { kind, command, output, ...rest } = evidence;
  const isJson = /^\s*(?:\[\s*)?\{\s*"/.test(String(output));
  const voice = kind === 'command' ? 'tool' : 'other';
  const readable = kind === 'command' || output === '';
  const text = (): string => (readable ? visit(String(output), { label: '', voice }) : UNREADABLE);
  return {
    kind,
    ...mapFields(rest, { label: '', voice }, visit),
    command: visit(String(command), { label: kind === 'sql' ? 'own sql' : '', voice }),
    output: isJson ? mapJsonStrings(String(output), visit) : text(),
  };
}

function mapFields(fields: Fields, { label: parent, voice }: Place, visit: Visit): Fields {
  const entries = Object.entries(fields).map(([key, value]): [string, unknown] => {
    const isFact = parent === 'facts';
    const holdsIds = Array.isArray(value) && !value.some(isObject);
    if (!isFact && STRUCTURAL.has(key) && (typeof value === 'string' || holdsIds)) return [key, value];

    if (parent === 'subject' && key === 'settings') return [key, map(value, { label: 'sql', voice }, visit)];

    const label = wordsOf(key === 'value' && 'label' in fields ? fields.label : key);
    const own = key === 'lines' ? 'tool' : MANUAL.has(key) && !isFact ? 'manual' : voice;
    if (key === 'evidence' && Array.isArray(value) && value.every(isObject)) {
      return [key, value.map((evidence) => mapEvidence(evidence, visit))];
    }
    if (key === 'rows' && Array.isArray(value) && Array.isArray(fields.columns)) {
      const labels = (fields.columns as Fields[]).map((column) => wordsOf(column.label));
      const mapCell = (cell: unknown, at: number): unknown =>
        map(cell, { label: labels[at] ?? '', voice }, visit);
      return [key, (value as unknown[][]).map((row) => row.map(mapCell))];
    }
    return [key, map(value, { label, voice: own }, visit)];
  });
  return Object.fromEntries(entries);
}

function map(value: unknown, place: Place, visit: Visit): unknown {
  if (typeof value === 'string') return visit(value, place);
  if (Array.isArray(value)) return value.map((item) => map(item, place, visit));
  return isObject(value) ? mapFields(value, place, visit) : value;
}

export function mapStrings<Data extends object>(data: Data, visit: Visit): Data {
  return map(data, { label: '', voice: 'other' }, visit) as Data;
}
