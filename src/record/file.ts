// Reads and writes records. A file that cannot be read is never changed.
import pLimit from 'p-limit';
import { Failure, messageOf } from '../errors';
import { saveText } from '../save';
import { readText } from '../text';
import { formatFigure } from '../units';
import { FORMAT_VERSION, investigationSchema, type Investigation } from './investigation';

const MAX_RECORD_BYTES = 128 * 1024 * 1024;

export function parseRecord(text: string, name: string): Investigation {
  let json: unknown;
  try {
    json = JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch (error) {
    const cause = text.trim() === '' ? 'it is empty' : messageOf(error);
    throw new Failure('input', `${name} is damaged, or is not a pgplumb record: ${cause}.`);
  }
  const version = (json as { formatVersion?: unknown } | null)?.formatVersion;
  if (typeof version !== 'number') {
    throw new Failure('input', `${name} is not a pgplumb record: it has no formatVersion.`);
  }
  if (version > FORMAT_VERSION) {
    throw new Failure(
      'input',
      `${name} comes from a newer pgplumb (format ${version}; this one reads up to ${FORMAT_VERSION}). Update pgplumb to open it.`,
    );
  }
  const [issue] = investigationSchema.safeParse(json).error?.issues ?? [];
  if (issue) throw new Failure('input', `${name} is damaged at ${issue.path.join('.')}: ${issue.message}.`);
  // Zod's copy would drop the fields that a later release adds within this format.
  return json as Investigation;
}

export async function readRecord(file: string): Promise<Investigation> {
  return parseRecord(await readText(file, MAX_RECORD_BYTES), file);
}

/** JSON lets these controls stand as they are, and a terminal would obey them. */
const UNESCAPED_CONTROLS = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

export function escapeControls(json: string): string {
  return json.replace(
    UNESCAPED_CONTROLS,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Nobody reads a longer file by eye, and indenting would double it. */
const MOST_INDENTED_CHARACTERS = 1_000_000;

export function jsonText(data: object): string {
  const compact = JSON.stringify(data);
  return `${escapeControls(compact.length > MOST_INDENTED_CHARACTERS ? compact : JSON.stringify(data, null, 2))}\n`;
}

export const recordJson: (record: Investigation) => string = jsonText;

/** The old file stays whole until the new one is. */
export async function writeRecord(file: string, record: Investigation): Promise<void> {
  const json = recordJson(record);
  if (Buffer.byteLength(json) > MAX_RECORD_BYTES) {
    const limit = formatFigure(MAX_RECORD_BYTES, 'bytes');
    throw new Failure('input', `Cannot save ${file}: the record is larger than the limit of ${limit}.`);
  }
  await saveText(file, json);
}

/** Saves a changing record: one write at a time, and only the newest of those that wait. */
export class RecordSaver {
  private newest?: Investigation;
  private readonly queue = pLimit(1);
  private failure?: Error;

  constructor(private readonly file: string) {}

  save(record: Investigation): void {
    this.newest = record;
    void this.queue(async () => {
      if (this.newest !== record) return;
      this.failure = await writeRecord(this.file, record).then(
        () => undefined,
        (error: Error) => error,
      );
    });
  }

  /** Throws if the last record could not be saved. */
  async saved(): Promise<void> {
    const failure = await this.queue(() => this.failure);
    if (failure) throw failure;
  }
}
