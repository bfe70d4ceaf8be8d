// The one way a file is written: whole or not at all, with the mode it had, and through a symbolic link.
import { access, constants, readlink, realpath } from 'node:fs/promises';
import path from 'node:path';
import { Readable } from 'node:stream';
import { writeFile } from 'atomically';
import { Failure } from './errors';
import { fileProblem } from './text';

/** Where the links lead, even if no file is there yet. */
async function destinationOf(file: string): Promise<string> {
  try {
    return await realpath(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    const link = await readlink(file).catch(() => undefined);
    return link === undefined ? file : destinationOf(path.resolve(await realpath(path.dirname(file)), link));
  }
}

export async function saveText(file: string, text: string): Promise<void> {
  try {
    const destination = await destinationOf(file);
    // The library would make a mistyped folder, and retry a forbidden one for seconds.
    await access(path.dirname(destination), constants.W_OK);
    // It writes a string with one call, and would miss that a nearly full disk took only a part.
    await writeFile(destination, Readable.from([Buffer.from(text)]));
  } catch (error) {
    throw new Failure('input', `Cannot save ${file}: ${fileProblem(error)}.`, { cause: error });
  }
}
