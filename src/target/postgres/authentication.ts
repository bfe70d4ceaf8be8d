// Holds the server to `require_auth` and `channel_binding=require`, before any password is sent.
import type pg from 'pg';
import { Failure } from '../../errors';
import type { Settings } from './settings';

const METHODS = {
  authenticationCleartextPassword: 'password',
  authenticationMD5Password: 'md5',
  authenticationSASL: 'scram-sha-256',
  authenticationOk: 'none',
};

export function guardAuthentication(client: pg.Client, settings: Settings, encrypted: boolean): void {
  const listed = settings.require_auth?.split(',');
  const isAllowed = (method: string): boolean =>
    !listed || (listed[0]?.startsWith('!') ? !listed.includes(`!${method}`) : listed.includes(method));
  let asked = false;
  let proven = false;
  client.connection.once('authenticationSASLFinal', () => (proven = true));
  let method = 'none';

  for (const [event, offered] of Object.entries(METHODS)) {
    client.connection.on(event, ({ mechanisms }: { mechanisms?: string[] }) => {
      const isEnd = offered === 'none';
      if (isEnd && asked && (proven || method !== 'scram-sha-256')) return;
      asked = true;
      method = offered;
      const bound = encrypted && mechanisms?.includes('SCRAM-SHA-256-PLUS');
      const broken = !isAllowed(offered)
        ? 'require_auth'
        : settings.channel_binding === 'require' && !bound && 'channel_binding=require';
      if (!broken) return;
      const message = `PostgreSQL's way to authenticate (${offered}) does not meet ${broken}.`;
      client.connection.emit('error', new Failure('connection', message));
      client.connection.stream.destroy();
    });
  }
}
