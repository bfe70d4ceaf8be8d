// Reaches an SSH destination: with ssh2, or with the system's ssh where only that can.
import { Failure, Unavailable } from '../../errors';
import type { Surroundings, Transport } from '../transport';
import { LoginRefused } from './handshake';
import { libraryTransport, type Hops } from './library';
import { resolveOptions, type SshOptions } from './options';
import { needsSystemSsh, systemTransport } from './system';

const MAX_HOPS = 8;
/** Failures that a prompt may cure, which ssh2 can show and a background ssh cannot. */
const NEEDS_A_PROMPT = /Permission denied|(?<!checking\. )Host key verification failed/;

export async function sshTransport(
  destination: string,
  configFile: string | undefined,
  surroundings: Surroundings,
): Promise<Transport> {
  const hops = await hopsTo(destination, configFile, surroundings.env);
  const { hostName, route } = hops.at(-1) as SshOptions;
  return { ...(await logIn(hops, surroundings)), destination: { hostName, route } };
}

async function logIn(hops: Hops, surroundings: Surroundings): Promise<Transport> {
  const special = await Promise.all(hops.map((hop) => needsSystemSsh(hop, surroundings.env)));
  const last = hops.at(-1);
  if (!last || !special.includes(true)) return libraryTransport(hops, surroundings);
  try {
    return await systemTransport(last, surroundings);
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    const failure = new Failure(
      'connection',
      `ssh could not log in to ${last.alias}: ${error.message.replace(/\.$/, '')}. Check that \`ssh\` gets there ` +
        'without asking anything: renew a certificate that has expired, and load a locked key with ssh-add.',
    );
    const hasOwnRevocations = hops.some((hop) => hop.get('revokedhostkeys'));
    if (hasOwnRevocations || !NEEDS_A_PROMPT.test(error.message)) throw failure;
    return libraryTransport(hops, surroundings).catch((second: unknown) => {
      throw second instanceof LoginRefused ? failure : second;
    });
  }
}

async function hopsTo(
  destination: string,
  file: string | undefined,
  env: NodeJS.ProcessEnv,
  depth = 0,
): Promise<Hops> {
  if (depth > MAX_HOPS)
    throw new Failure('input', `The ProxyJump of ${destination} leads in a circle. Check ssh_config.`);
  const options = await resolveOptions(destination, file, env);
  const [first, ...others] = options.expand(options.get('proxyjump') ?? '').split(',');
  if (!first) return [options];
  const later = await Promise.all(others.map((jump) => resolveOptions(jump, file, env)));
  const hops = await hopsTo(first, file, env, depth + 1);
  for (const hop of [...later, options])
    hops.push({ ...hop, route: `${hop.route} via ${hops.at(-1)?.route}` });
  return hops;
}
