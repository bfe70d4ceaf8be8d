// The installed pages, in the Markdown preview. Unlike the extension's listing, it shows local pictures and links.
import * as vscode from 'vscode';
import { installedFile } from '../../installation';
import { answered } from '../notify';

const GUIDES = [
  { label: 'perf', description: 'Counting events and sampling stacks', file: 'perf.md' },
  { label: 'strace', description: 'Listing system calls', file: 'strace.md' },
  { label: 'gdb', description: 'Disassembling a function', file: 'gdb.md' },
  { label: 'dmesg', description: "The kernel's log", file: 'dmesg.md' },
  { label: 'Flame graphs', description: 'Where the time went, as one picture', file: 'flame-graphs.md' },
];

async function preview(...path: string[]): Promise<void> {
  await vscode.commands.executeCommand('markdown.showPreview', vscode.Uri.file(installedFile(...path)));
}

export async function openGuide(): Promise<void> {
  const { file } = await answered(vscode.window.showQuickPick(GUIDES, { placeHolder: 'How to read…' }));
  await preview('docs', 'guides', file);
}

export function openManual(): Promise<void> {
  return preview('manual.md');
}
