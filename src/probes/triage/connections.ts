// Can a client still connect? When pgplumb itself cannot, the shell counts the sessions.
import * as z from 'zod';
import { Unavailable } from '../../errors';
import type { Evidence } from '../../record/investigation';
import { SESSION_STATES, TooManyConnections } from '../../target/postgres/full-server';
import { findEvidence, keepCommand, keepQuery, rowsOf } from '../../sampling/evidence';
import type { Context, Reading } from '../probe';

const COUNTED = 'connections';
const REFUSED = 'connection-limit';
const SESSIONS = 'session-states';
const NOT_COUNTED = 'no-connections';

/** A superuser gets in when applications no longer do, so the reserved connections are left out. */
const COUNT_SQL = `SELECT count(*) AS sessions, count(state) AS visible,
  count(*) FILTER (WHERE state LIKE 'idle%') AS idle,
  current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
    - coalesce(current_setting('reserved_connections', true)::int, 0) AS allowed
FROM pg_stat_activity
WHERE datid IS NOT NULL AND usesysid IS NOT NULL AND coalesce(backend_type = 'client backend', true)
  AND pid <> pg_backend_pid() AND application_name <> 'pgplumb'`;

export async function keepConnections(context: Context): Promise<void> {
  const note = (name: string, output: string): void =>
    context.keep({ name, kind: 'input', command: '', output, durationMs: 0 });
  try {
    await keepQuery(context, COUNTED, COUNT_SQL);
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    if (!(error.cause instanceof TooManyConnections)) return note(NOT_COUNTED, error.message);
    note(REFUSED, error.cause.limit);
    await keepCommand(context, SESSIONS, { script: SESSION_STATES });
  }
}

export const connectionFacts = z.object({
  connectionsUsedUp: z.boolean().describe('Whether the next ordinary client would be refused'),
  connectionLimitOf: z.string().describe('Whose limit that is: `server`, `role`, `database` or `pooler`'),
  connectionsAllowed: z.number().describe('`max_connections`, less the reserved ones'),
  clientSessions: z.number().describe("Clients' sessions. By shell, those of every server on the machine"),
  idleSessions: z.number().describe('How many of them run no statement'),
});

export function connectionsOf(evidence: readonly Evidence[]): Reading<z.infer<typeof connectionFacts>> {
  const refused = findEvidence(evidence, REFUSED);
  if (refused) {
    const states = findEvidence(evidence, SESSIONS)?.output.match(/^.+$/gm);
    const facts = {
      connectionsUsedUp: true,
      connectionLimitOf: refused.output,
      clientSessions: states?.length,
      idleSessions: states?.filter((state) => state.startsWith('idle')).length,
    };
    return { facts, blocks: [] };
  }
  const counted = findEvidence(evidence, COUNTED);
  const [row] = counted ? rowsOf(counted) : [];
  if (!row)
    return {
      facts: {},
      blocks: [],
      unmeasured: { connectionsUsedUp: findEvidence(evidence, NOT_COUNTED)?.output },
    };
  const [clientSessions, connectionsAllowed] = [Number(row.sessions), Number(row.allowed)];
  const connectionsUsedUp = clientSessions >= connectionsAllowed;
  const facts = {
    connectionsUsedUp,
    connectionLimitOf: connectionsUsedUp ? 'server' : undefined,
    connectionsAllowed,
    clientSessions,
    idleSessions: row.visible === row.sessions ? Number(row.idle) : undefined,
  };
  return { facts, blocks: [] };
}
