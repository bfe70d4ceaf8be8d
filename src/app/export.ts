// A record or a comparison in each format, whole or redacted, for both front ends.
import { type Comparison, compareRecords } from '../record/compare';
import { jsonText } from '../record/file';
import type { Investigation } from '../record/investigation';
import { type Hints, recordWithHints } from '../record/needs';
import type { TextOptions } from '../view/text/terminal';

export const FORMATS = ['text', 'markdown', 'html', 'json'] as const;
export type Format = (typeof FORMATS)[number];

export interface ExportOptions {
  format: Format;
  redact?: boolean;
  terminal?: TextOptions;
  /** For text alone: the other formats travel, to readers of either front end. */
  hints?: Hints;
}

type Renderers<Data> = Record<Format, (data: Data, terminal: TextOptions) => string | Promise<string>>;

const PLAIN: TextOptions = { color: false, width: 100 };

// Text and Markdown load on first use, since their libraries take long to set up their Unicode tables.
const RECORD: Renderers<Investigation> = {
  text: async (record, terminal) => (await import('../view/text/record')).renderText(record, terminal),
  markdown: async (record) => (await import('../view/markdown/record')).renderMarkdown(record),
  html: async (record) => (await import('../view/report')).renderReport(record),
  json: jsonText,
};

const COMPARISON: Renderers<Comparison> = {
  text: async (comparison, terminal) =>
    (await import('../view/text/comparison')).renderComparisonText(comparison, terminal),
  markdown: async (comparison) =>
    (await import('../view/markdown/comparison')).renderComparisonMarkdown(comparison),
  html: async (comparison) => (await import('../view/report')).renderComparisonReport(comparison),
  json: jsonText,
};

export async function exportedRecord(record: Investigation, options: ExportOptions): Promise<string> {
  const { format, terminal = PLAIN, hints = {} } = options;
  const shared = options.redact ? (await import('../redact/redact')).redact(record) : record;
  return RECORD[format](format === 'text' ? recordWithHints(shared, hints) : shared, terminal);
}

export async function exportedComparison(
  before: Investigation,
  after: Investigation,
  options: ExportOptions,
): Promise<string> {
  const { redact } = await import('../redact/redact');
  const whole = compareRecords(before, after);
  // Without their literals, two different statements would pass for the same.
  const comparison = options.redact
    ? { ...compareRecords(redact(before, [after]), redact(after, [before])), cautions: whole.cautions }
    : whole;
  return COMPARISON[options.format](comparison, options.terminal ?? PLAIN);
}
