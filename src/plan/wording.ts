// Figures and names as advice words them.
import { codeSpan } from '../record/prose';
import { formatFigure } from '../units';
import type { ExplainNode } from './explain';
import { labelOf } from './label';

const LONGEST_CODE = 160;

export const count = (value: number): string => formatFigure(Math.round(value), 'count');
export const ms = (value: number): string => formatFigure(value, 'ms');
export const bytes = (value: number): string => formatFigure(value, 'bytes');
export const named = (node: ExplainNode): string => codeSpan(labelOf(node));

/** A list of a thousand values would bury the sentence. */
export function code(text: string): string {
  return codeSpan(text.length > LONGEST_CODE ? `${text.slice(0, LONGEST_CODE)}…` : text);
}

/** "1 row", "20 rows". */
export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${Math.round(value) === 1 ? '' : 's'}`;
}

export function sentences(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}

export function listed(items: readonly string[]): string {
  return new Intl.ListFormat('en-GB').format(items);
}
