// A playbook's own read-only query: the columns of its one row become facts.
import * as z from 'zod';
import { Failure, Unavailable } from '../../errors';
import { prepareStatement } from '../../sql/prepare';
import { queryEvidence, requireEvidence, rowsOf } from '../../sampling/evidence';
import { defineProbe } from '../probe';
import { atLeastOne, factName, factType, figuresOf, mapValues, readFact, schemaOf } from './named-facts';

/** A playbook's SQL passes the same guard as the user's statement. */
async function guarded(sql: string): Promise<string> {
  try {
    return (await prepareStatement({ kind: 'statement', sql: sql.replace(/;\s*$/, '') }, {})).text;
  } catch (error) {
    if (error instanceof Failure) throw new Unavailable(`This step's query was refused. ${error.message}`);
    throw error;
  }
}

export const sqlQuery = defineProbe({
  id: 'sql',
  impact: 'reads',
  needs: 'SQL alone',
  runs: "The step's own query, read-only",
  subjects: ['statement', 'backend', 'process', 'host'],
  options: z.strictObject({
    query: z.string().min(1).describe('One SELECT. Only its first row is read'),
    facts: z
      .record(factName, factType)
      .refine(atLeastOne, 'Name at least one fact')
      .describe('The type of each column that becomes a fact'),
  }),
  facts: z.looseObject({}),
  factsFor: ({ facts }) => schemaOf(facts),

  async collect(context) {
    const query = await guarded(context.options.query);
    const result = await context.target.database().query(`SELECT * FROM (\n${query}\n) AS step LIMIT 1`);
    context.keep(queryEvidence('query', result));
  },

  interpret(evidence, { options }) {
    const [row] = rowsOf(requireEvidence(evidence, 'query'));
    if (!row) throw new Unavailable('The query returned no row.');
    // PostgreSQL folds an unquoted `AS openFiles` to lower case.
    const cell = (name: string): string | null | undefined => row[name] ?? row[name.toLowerCase()];
    const facts = mapValues(options.facts, (type, name) => readFact(cell(name), type));
    const unmeasured = mapValues(options.facts, (type, name) =>
      cell(name) === undefined && !(name in row)
        ? `The query has no column "${name}"; it has ${Object.keys(row).join(', ')}.`
        : `The column "${name}" is null, or not a ${type}.`,
    );
    return { facts, unmeasured, blocks: figuresOf(facts) };
  },
});
