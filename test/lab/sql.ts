import pg from 'pg';
import { LAB_PASSWORD } from './password';

/**
 * Runs SQL as the superuser in a connection of its own, and gives the rows of its last statement.
 * A role that it creates with no password gets the lab's.
 */
export type Sql = (text: string, values?: unknown[]) => Promise<pg.QueryResultRow[]>;

const SHARE_PASSWORD = `DO $$ DECLARE name text; BEGIN
  FOR name IN SELECT rolname FROM pg_authid WHERE rolcanlogin AND rolpassword IS NULL LOOP
    EXECUTE format('ALTER ROLE %I PASSWORD %L', name, '${LAB_PASSWORD}');
  END LOOP; END $$`;

export async function queryOnce(
  server: { host: string; port: number },
  text: string,
  values?: unknown[],
): Promise<pg.QueryResultRow[]> {
  const client = new pg.Client({
    ...server,
    user: 'postgres',
    password: LAB_PASSWORD,
    database: 'postgres',
    ssl: false,
  });
  // A lost connection also rejects the query, which is where it is reported.
  client.on('error', () => {});
  await client.connect();
  try {
    const { rows } = [await client.query(text, values)].flat().at(-1)!;
    if (/\bCREATE\s+(ROLE|USER)\b/i.test(text))
      await client.query(`RESET ALL; RESET ROLE; ${SHARE_PASSWORD}`);
    return rows;
  } finally {
    await client.end();
  }
}

/** Settings as lines of postgresql.conf. */
export function settingLines(settings: Record<string, string | number>): string {
  return Object.entries(settings)
    .map(([name, value]) => `${name} = '${String(value).replaceAll("'", "''")}'\n`)
    .join('');
}
