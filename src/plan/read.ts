import type { Plan } from '../record/plan';
import { advise } from './advice/advise';
import { buildPlan } from './build';
import { parseExplain } from './input/parse';

/** Reads EXPLAIN's output in any format, however it was pasted. Throws a Failure that names the line. */
export function readPlan(text: string): Plan {
  const explain = parseExplain(text);
  return advise(explain, buildPlan(explain)).plan;
}

/** A quick guess from the first lines, for offering to open a selection or a file as a plan. */
export function looksLikePlan(text: string): boolean {
  return /\(cost=\d|\(actual (?:time|rows)=\d|Node Type\\?["'\]:]|<Node-Type>|-> {2}[A-Z]|QUERY PLAN|Seq Scan on /.test(
    text.slice(0, 100_000),
  );
}
