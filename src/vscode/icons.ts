import * as vscode from 'vscode';
import type { Verdict } from '../record/verdict';

export const VERDICT_ICONS: Record<Verdict['level'], { id: string; color?: string }> = {
  error: { id: 'error', color: 'problemsErrorIcon.foreground' },
  warning: { id: 'warning', color: 'problemsWarningIcon.foreground' },
  clear: { id: 'pass', color: 'testing.iconPassed' },
  unknown: { id: 'info' },
  unfinished: { id: 'circle-slash' },
};

export function themeIcon({ id, color }: { id: string; color?: string }): vscode.ThemeIcon {
  return new vscode.ThemeIcon(id, color === undefined ? undefined : new vscode.ThemeColor(color));
}
