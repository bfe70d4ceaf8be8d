// Host keys, checked against known_hosts as ssh checks them:
//   [db1]:2222,10.0.0.5 ssh-ed25519 AAAAC3...
//   |1|SALT|HASH ecdsa-sha2-nistp256 AAAAE2...
//   @revoked * ssh-rsa AAAAB3...
import { createHash, createHmac, randomBytes } from 'node:crypto';
import { appendFile, mkdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import ssh2 from 'ssh2';
import { Failure } from '../../errors';
import type { Prompts } from '../prompts';
import { quote } from '../quote';
import { ignore } from '../waiting';
import { matchesPatterns } from './config-file';
import type { SshOptions } from './options';

export interface KnownKey {
  marker?: string;
  type: string;
  key: Buffer;
  file: string;
  line: number;
  /** Listed for the host with no port. ssh takes it where nothing is listed for the port, if it matches. */
  portless: boolean;
}

function lookupName(options: SshOptions): string {
  const name = options.hostName.toLowerCase();
  return options.get('hostkeyalias') ?? (options.port === 22 ? name : `[${name}]:${options.port}`);
}

function hashed(name: string, salt: Buffer): string {
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;
}

/** ssh passes over a damaged line. ssh2 cannot parse a security key, which still counts. */
function isWellFormed(type: string, key: string): boolean {
  return type.startsWith('sk-') || !(ssh2.utils.parseKey(`${type} ${key}`) instanceof Error);
}

function lists(hosts: string, name: string): boolean {
  return hosts.startsWith('|1|')
    ? hosts === hashed(name, Buffer.from(hosts.split('|')[2] ?? '', 'base64'))
    : matchesPatterns(name, hosts.split(','));
}

export async function knownKeys(options: SshOptions): Promise<KnownKey[]> {
  const names = [lookupName(options), options.get('hostkeyalias') ?? options.hostName.toLowerCase()];
  const known: KnownKey[] = [];
  for (const file of [...options.files('userknownhostsfile'), ...options.files('globalknownhostsfile')]) {
    const lines = ((await readFile(file, 'utf8').catch(ignore)) ?? '').split('\n');
    lines.forEach((text, index) => {
      const [, marker, hosts, type = '', key = ''] =
        /^\s*(?:(@\S+)\s+)?([^#\s]\S*)\s+(\S+)\s+(\S+)/.exec(text) ?? [];
      const found = names.findIndex((name) => hosts && lists(hosts, name));
      if (found < 0 || !isWellFormed(type, key)) return;
      known.push({
        marker,
        type,
        key: Buffer.from(key, 'base64'),
        file,
        line: index + 1,
        portless: found > 0,
      });
    });
  }
  return known;
}

/** An SSH key starts with the length of its type's name, and the name. */
function typeOfKey(key: Buffer): string {
  return key.toString('latin1', 4, 4 + key.readUInt32BE(0));
}

/** Throws unless the key is known, or is new and the user or their ssh_config accepts it. */
export async function verifyHostKey(
  key: Buffer,
  known: readonly KnownKey[],
  options: SshOptions,
  prompts: Prompts,
): Promise<void> {
  const name = lookupName(options);
  const type = typeOfKey(key);
  const fingerprint = `${type} SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
  const revoked = known.find((each) => each.marker === '@revoked' && each.key.equals(key));
  if (revoked) {
    const message = `The host key of ${options.alias} is revoked in ${revoked.file}, line ${revoked.line}.`;
    throw new Failure('connection', `${message} Ask the host's administrator.`);
  }
  const plain = known.filter((each) => !each.marker);
  const exact = plain.filter((each) => !each.portless);
  if ((exact.length > 0 ? exact : plain).some((each) => each.key.equals(key))) return;
  // As for ssh, a host that shows none of the types for which it is known has changed.
  const old = exact.find((each) => each.type === type) ?? exact[0];
  if (old) {
    throw new Failure(
      'connection',
      `The host key of ${options.alias} has changed, so someone may be intercepting the connection. It is now ` +
        `${fingerprint}, which differs from the ${old.type} key in ${old.file}, line ${old.line}. If the change is expected, run ` +
        `\`ssh-keygen -f ${quote(old.file)} -R ${quote(name)}\` and connect again.`,
    );
  }

  const [file] = options.files('userknownhostsfile');
  const policy = options.get('stricthostkeychecking')?.toLowerCase() ?? 'ask';
  const question = {
    kind: 'host-key',
    message: `${options.alias} is a new host. Trust its key?`,
    detail: `Its fingerprint is ${fingerprint}.${file ? ` It will be added to ${file}.` : ''}`,
  } as const;
  const accepted =
    policy === 'ask' ? await prompts.confirm(question) : /^(accept-new|no|off|false)$/.test(policy);
  if (!accepted) {
    throw new Failure(
      'connection',
      `The host key of ${options.alias} is unknown (${fingerprint}), and was not accepted. ` +
        'Check the fingerprint, then accept it when asked, or add it to known_hosts by connecting once with ssh.',
    );
  }
  const hosts = isOn(options.get('hashknownhosts')) ? hashed(name, randomBytes(20)) : name;
  // As with ssh, a file that cannot be written means only being asked again.
  if (file) await remember(file, `${hosts} ${type} ${key.toString('base64')}\n`).catch(ignore);
}

export function isOn(value: string | undefined): boolean {
  return /^(yes|true)$/i.test(value ?? '');
}

async function remember(file: string, line: string): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
  const before = (await readFile(file, 'utf8').catch(ignore)) ?? '';
  await appendFile(file, before === '' || before.endsWith('\n') ? line : `\n${line}`);
}
