// Which statements of a file could be a given one after an edit.
import type { Statement } from './split';
import { tokensOf, wordSet } from './tokens';

interface Profile {
  weights: Map<string, number>;
  total: number;
  tables: Set<string>;
  verbs: string;
}

const BEFORE_A_TABLE = wordSet('from join into update table');
const WRITING_VERBS = wordSet('insert update delete merge');
const TABLE_WEIGHT = 4;
/** Of two statements' weight, the share that they must have in common. */
const SIMILAR = 0.4;
const SIMILAR_WITHOUT_A_COMMON_TABLE = 0.7;
/** These bound the work of one keystroke. */
const NEIGHBOURS = 3;
const TOKENS_COMPARED = 400;

function profileOf(sql: string): Profile {
  const profile: Profile = { weights: new Map(), total: 0, tables: new Set(), verbs: '' };
  const tokens = tokensOf(sql, TOKENS_COMPARED);
  let awaitsTable = false;
  tokens.forEach(({ kind, value }, index) => {
    const qualifies = value === '.' || tokens[index + 1]?.value === '.';
    const isTable = awaitsTable && !qualifies && (kind === 'word' || kind === 'name');
    awaitsTable = BEFORE_A_TABLE.has(value) || (awaitsTable && qualifies);
    if (isTable) profile.tables.add(value);
    if (WRITING_VERBS.has(value) && tokens[index - 1]?.value !== 'for') profile.verbs ||= value;
    const weight = isTable ? TABLE_WEIGHT : kind === 'punctuation' ? 0.25 : 1;
    profile.weights.set(value, (profile.weights.get(value) ?? 0) + weight);
    profile.total += weight;
  });
  return profile;
}

/** From 0, for strangers, to 1. */
function similarity(a: Profile, b: Profile): number {
  if (a.verbs !== b.verbs) return 0;
  let common = 0;
  for (const [value, weight] of a.weights) common += Math.min(weight, b.weights.get(value) ?? 0);
  const share = (2 * common) / (a.total + b.total);
  const related = a.tables.size + b.tables.size === 0 || [...a.tables].some((table) => b.tables.has(table));
  return share >= (related ? SIMILAR : SIMILAR_WITHOUT_A_COMMON_TABLE) ? share : 0;
}

function* outwardsFrom(statements: readonly Statement[], line: number): Generator<[Statement, number]> {
  const centre = statements.findLastIndex((statement) => statement.line <= line);
  for (let distance = 0; distance <= statements.length; distance++) {
    const [above, below] = [statements[centre - distance], statements[centre + distance + 1]];
    if (above) yield [above, distance];
    if (below) yield [below, distance];
  }
}

/** Compares at most `limit` statements: those around the line, then those that name one of its tables. */
export function resembling(
  statements: readonly Statement[],
  sql: string,
  line: number,
  limit: number,
): Statement[] {
  const original = profileOf(sql);
  const tables = [...original.tables].map((table) => table.replace(/[^\p{L}\p{N}_]/gu, '.'));
  const namesATable = new RegExp(`(?<!\\w)(?:${tables.join('|')})(?!\\w)`, 'i');
  const scored: { statement: Statement; score: number }[] = [];
  for (const [statement, distance] of outwardsFrom(statements, line)) {
    if (distance >= NEIGHBOURS && (tables.length === 0 || scored.length >= limit)) break;
    if (distance >= NEIGHBOURS && !namesATable.test(statement.text)) continue;
    scored.push({ statement, score: similarity(original, profileOf(statement.text)) });
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ statement }) => statement);
}
