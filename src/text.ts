// Text files as editors and Windows tools save them.
import { createReadStream } from 'node:fs';
import { Failure, messageOf } from './errors';
import { formatFigure } from './units';

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission is denied',
  EISDIR: 'it is a folder',
  ENOSPC: 'the disk is full',
  EROFS: 'the file system is read-only',
};

export function fileProblem(error: unknown): string {
  return FILE_PROBLEMS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
}

/** Without a byte order mark, UTF-16 shows by the zero half of its ASCII characters. */
function encodingOf(bytes: Uint8Array): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}

/** Guessing a legacy encoding would silently change a statement's literals, so that is refused. */
export function decodeText(bytes: Uint8Array, name = 'The file'): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const lossy = new TextDecoder(encoding).decode(bytes);
    const line = lossy.slice(0, lossy.indexOf('\uFFFD')).split('\n').length;
    throw new Failure(
      'input',
      `${name} is not valid ${encoding.toUpperCase()} at line ${line}. Save it as UTF-8.`,
    );
  }
}

/** Reads a file, or standard input for `-`, and gives up as soon as it passes `maxBytes`. */
export async function readText(file: string, maxBytes: number): Promise<string> {
  const name = file === '-' ? 'Standard input' : file;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const stream = file === '-' ? process.stdin : createReadStream(file, { highWaterMark: 1 << 20 });
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new Failure('input', `Cannot read ${file}: ${fileProblem(error)}.`, { cause: error });
  }
  if (size > maxBytes) {
    throw new Failure('input', `${name} is larger than the limit of ${formatFigure(maxBytes, 'bytes')}.`);
  }
  return decodeText(Buffer.concat(chunks), name);
}
