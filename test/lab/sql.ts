import pg from 'pg';

/** Runs SQL as the superuser in a connection of its own, and gives the rows of its last statement. */
export type Sql = (text: string, values?: unknown[]) => Promise<pg.QueryResultRow[]>;

export async function queryOnce(
  server: { host: string; port: number },
  text: string,
  values?: unknown[],
): Promise<pg.QueryResultRow[]> {
  const client = new pg.Client({ ...server, user: 'postgres', database: 'postgres', ssl: false });
  // A lost connection also rejects the query, which is where it is reported.
  client.on('error', () => {});
  await client.connect();
  try {
    return [await client.query(text, values)].flat().at(-1)!.rows;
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
