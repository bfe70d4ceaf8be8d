// Runs each shape in the guest on a fast and a slow clock, and compares the shares of the time.
import pg from 'pg';
import { correctedPlan } from '../../src/plan/correct';
import type { Plan } from '../../src/record/plan';
import { spreadOf, sum } from '../../src/statistics';
import type { Guest } from '../lab/guest';
import { type Shape, SHAPES, TABLES } from './shapes';

const CLOCKS = ['tsc', 'hpet'] as const;
type Clock = (typeof CLOCKS)[number];
type ShapeRuns = Record<Clock, { timed: string[]; untimed: string[] }> & { alone: string[] };
export type Capture = Record<string, ShapeRuns>;

/** The runs follow each other inside the server, with no round trip between them. */
const TURN = `CREATE FUNCTION turn(whole text, part text, pairs int)
  RETURNS TABLE (untimed text, timed text, alone text) LANGUAGE plpgsql AS $$
BEGIN
  FOR pair IN 1..pairs LOOP
    EXECUTE 'EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) ' || whole INTO untimed;
    EXECUTE 'EXPLAIN (ANALYZE, TIMING ON, FORMAT JSON) ' || whole INTO timed;
    IF part IS NOT NULL THEN EXECUTE 'EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) ' || part INTO alone; END IF;
    RETURN NEXT;
  END LOOP;
END $$`;

/** The clocks take turns every few seconds, so that a busy spell of the host falls on both. */
export async function capture(guest: Guest, seconds: number): Promise<Capture> {
  await guest.restartPostgres({
    settings: { jit: 'off', autovacuum: 'off', max_parallel_workers_per_gather: 0 },
  });
  await guest.sql(`${TABLES} ${TURN}`);
  await guest.sql('VACUUM ANALYZE cheap, costly, wide');
  const client = new pg.Client({ connectionString: guest.url });
  await client.connect();
  const empty = () => ({ timed: [], untimed: [] });
  const runs: Capture = Object.fromEntries(
    SHAPES.map(({ name }) => [name, { tsc: empty(), hpet: empty(), alone: [] }]),
  );
  try {
    const deadline = Date.now() + seconds * 1000;
    for (let round = 0; round < 5 || Date.now() < deadline; round++) {
      for (const clock of CLOCKS) {
        await guest.setClocksource(clock);
        for (const { name, sql, settings = {}, part, pairs = 5 } of SHAPES) {
          const sets = Object.entries(settings).map(([setting, value]) => `SET ${setting} = ${value}`);
          await client.query(['RESET ALL', ...sets].join(';'));
          const { rows } = await client.query('SELECT * FROM turn($1, $2, $3)', [sql, part?.sql, pairs]);
          for (const { untimed, timed, alone } of rows) {
            runs[name][clock].untimed.push(untimed);
            runs[name][clock].timed.push(timed);
            if (alone) runs[name].alone.push(alone);
          }
        }
      }
    }
  } finally {
    await client.end();
  }
  return runs;
}

/** Errors are in points of the whole, for the node where the two differ most. */
export interface Comparison {
  shape: Shape;
  plans: Record<Clock, Plan>;
  rawError: number;
  correctedError: number;
  /** The part's share by its time alone, and by the plan on the slow clock. */
  truth?: { alone: number; raw: number; corrected: number };
}

type Share = 'share' | 'correctedShare';

function subtreeShare({ nodes }: Plan, label: string, share: Share): number {
  const start = nodes.findIndex((node) => node.label.startsWith(label));
  const end = nodes.findIndex((node, index) => index > start && node.depth <= nodes[start].depth);
  return sum(nodes.slice(start, end < 0 ? undefined : end).map((node) => node[share]!));
}

function undisturbedMs(runs: string[]): number {
  const sorted = runs.map((run) => JSON.parse(run)[0]['Execution Time']).sort((a, b) => a - b);
  return spreadOf(sorted.slice(0, Math.ceil(sorted.length / 5))).median;
}

export function compare(runs: Capture): Comparison[] {
  return SHAPES.map((shape) => {
    const { tsc, hpet, alone } = runs[shape.name];
    const plans = { tsc: correctedPlan(tsc), hpet: correctedPlan(hpet) };
    const error = (share: Share) =>
      Math.max(
        ...plans.tsc.nodes.map((node, index) => Math.abs(node[share]! - plans.hpet.nodes[index][share]!)),
      );
    // Neither the part nor the whole is timed by node here.
    const truth = shape.part && {
      alone: (100 * undisturbedMs(alone)) / undisturbedMs([...tsc.untimed, ...hpet.untimed]),
      raw: subtreeShare(plans.hpet, shape.part.label, 'share'),
      corrected: subtreeShare(plans.hpet, shape.part.label, 'correctedShare'),
    };
    return { shape, plans, rawError: error('share'), correctedError: error('correctedShare'), truth };
  });
}
