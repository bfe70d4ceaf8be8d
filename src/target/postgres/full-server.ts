// A server with no connection to spare, and its sessions as a shell sees them:
//   postgres: 15/main: app shop 10.0.0.7(40312) idle in transaction
import { Failure, type MarkedMessage } from '../../errors';
import { sh } from '../quote';

/** Whose limit was reached. */
export type ConnectionLimit = 'server' | 'role' | 'database' | 'pooler';

export class TooManyConnections extends Failure {
  constructor(
    readonly limit: ConnectionLimit,
    message: string | MarkedMessage,
  ) {
    super('connection', message);
  }
}

/** By the server's function and not by its message, which may be in any language. */
export function limitReached(error: {
  code?: string;
  routine?: string;
  message: string;
}): ConnectionLimit | undefined {
  if (/^no more connections allowed/.test(error.message)) return 'pooler';
  if (error.code !== '53300') return undefined;
  if (error.routine === 'InitializeSessionUserId') return 'role';
  return error.routine === 'CheckMyDatabase' ? 'database' : 'server';
}

/** Prints a line for each client's session: `idle`, `idle in transaction` or `active`. No name leaves the host. */
export const SESSION_STATES = sh`
  grep -lsE '^(postgres|postmaster)$' /proc/[0-9]*/comm | while read -r file; do
    title=; read -r title <"\${file%comm}cmdline"
    case $title in
      *': walsender '*) ;;
      *'] idle in transaction'* | *') idle in transaction'*) echo idle in transaction ;;
      *'] idle'* | *') idle'*) echo idle ;;
      'postgres: '*'[local]'* | 'postgres: '*'('[0-9]*')'*) echo active ;;
    esac
  done 2>/dev/null`;
