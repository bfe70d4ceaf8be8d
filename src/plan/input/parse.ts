import { type Explain, failAt } from '../explain';
import { linesOf, unframe } from './frames';
import { parseJsonPlan } from './json';

export function parseExplain(text: string): Explain {
  return parseJsonPlan(unframe(linesOf(text)))?.explain ?? failAt(1, 'this is not a JSON plan.');
}
