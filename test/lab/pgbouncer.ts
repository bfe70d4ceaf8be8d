// pgbouncer in front of a lab server.
import { chmod, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { LAB_PASSWORD } from './password';
import { type Postgres, serverAccount, writeServerFile } from './postgres';
import { findProgram, freePort, startProgram, waitUntilReady } from './processes';
import { scratchFolder } from './scratch';

export interface Pgbouncer {
  port: number;
  url: string;
  stop(): Promise<void>;
}

export async function startPgbouncer(
  postgres: Postgres,
  poolSize: number,
  mode = 'transaction',
): Promise<Pgbouncer> {
  const scratch = await scratchFolder('pgbouncer');
  await chmod(scratch.path, 0o755);
  const port = await freePort();
  const [config, users] = ['pgbouncer.ini', 'users.txt'].map((name) => path.join(scratch.path, name));
  await writeServerFile(users, `"postgres" "${LAB_PASSWORD}"\n`);
  await writeFile(
    config,
    `[databases]
postgres = host=127.0.0.1 port=${postgres.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = ${users}
pool_mode = ${mode}
default_pool_size = ${poolSize}
server_round_robin = 1
`,
  );
  const program = startProgram(findProgram('pgbouncer') ?? 'pgbouncer', [config], serverAccount());
  await waitUntilReady('pgbouncer', program, () => program.output().includes('process up'));
  return {
    port,
    url: `postgresql://postgres:${LAB_PASSWORD}@127.0.0.1:${port}/postgres`,
    async stop() {
      await program.stop();
      await scratch.remove();
    },
  };
}
