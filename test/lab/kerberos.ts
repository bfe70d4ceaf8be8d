// A throwaway Kerberos realm on loopback, with a ticket for the current user and a key for the host 127.0.0.1.
import { writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import path from 'node:path';
import { condaPackage } from './conda';
import { LAB_PASSWORD } from './password';
import { freePort, runProgram, startProgram, waitUntilReady } from './processes';
import { scratchFolder } from './scratch';

export interface Kerberos {
  /** For servers and clients alike. */
  env: Record<string, string>;
  /** Holds `klist`. */
  binDir: string;
  stop(): Promise<void>;
}

export async function startKerberos(): Promise<Kerberos> {
  // PostgreSQL's package brings MIT's programs with it.
  const prefix = await condaPackage('postgresql', '18');
  const scratch = await scratchFolder('kerberos');
  const file = (name: string) => path.join(scratch.path, name);
  const address = `127.0.0.1:${await freePort()}`;
  await writeFile(
    file('krb5.conf'),
    `[libdefaults]
default_realm = LAB
dns_lookup_kdc = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
[realms]
LAB = {
kdc = ${address}
kdc_listen = ${address}
kdc_tcp_listen = ${address}
database_name = ${file('principals')}
key_stash_file = ${file('stash')}
}
`,
  );
  const env = {
    KRB5_CONFIG: file('krb5.conf'),
    KRB5_KDC_PROFILE: file('krb5.conf'),
    KRB5_KTNAME: file('keytab'),
    KRB5CCNAME: file('tickets'),
    KRB5RCACHEDIR: scratch.path,
  };
  const run = (program: string, ...args: string[]) => runProgram(path.join(prefix, program), args, { env });
  const user = userInfo().username;
  await run('sbin/kdb5_util', 'create', '-s', '-P', LAB_PASSWORD);
  for (const principal of [user, 'host/127.0.0.1']) {
    await run('sbin/kadmin.local', 'addprinc', '-randkey', principal);
    await run('sbin/kadmin.local', 'ktadd', principal);
  }
  const server = startProgram(path.join(prefix, 'sbin/krb5kdc'), ['-n'], { env });
  await waitUntilReady('The KDC', server, () => run('bin/kinit', '-k', user).then(() => true));
  return {
    env,
    binDir: path.join(prefix, 'bin'),
    async stop() {
      await server.stop();
      await scratch.remove();
    },
  };
}
