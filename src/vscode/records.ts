// A record's address. Stored ones have a scheme of their own, so that tabs do not show the storage folder.
import * as vscode from 'vscode';
import type { Investigation } from '../record/investigation';
import { shortName } from '../workspace/history';
import type { Runs } from './runs';

export const RECORD_SCHEME = 'pgplumb';

/** The path is only the tab's label until the panel opens. */
export function storedUri(name: string): vscode.Uri {
  return vscode.Uri.from({ scheme: RECORD_SCHEME, path: `/${shortName(name)}`, query: name });
}

/** Undefined for a file outside the history, such as a colleague's. */
export function storedName(uri: vscode.Uri): string | undefined {
  return uri.scheme === RECORD_SCHEME ? uri.query : undefined;
}

export async function recordAt(runs: Runs, uri: vscode.Uri): Promise<Investigation> {
  const name = storedName(uri);
  if (name !== undefined) return runs.record(name);
  const { parseRecord, readRecord } = await import('../record/file');
  if (uri.scheme === 'file') return readRecord(uri.fsPath);
  const { decodeText } = await import('../text');
  return parseRecord(decodeText(await vscode.workspace.fs.readFile(uri)), uri.path);
}

/** How a record names the file that its statement came from. */
export function sourceName(uri: vscode.Uri): string {
  return uri.scheme === 'file' ? uri.fsPath : uri.toString();
}

export function sourceUri(name: string): vscode.Uri {
  return /^[a-z][\w+.-]+:/i.test(name) ? vscode.Uri.parse(name) : vscode.Uri.file(name);
}
