// Users, hosts and addresses, known by the words around them or by their shape.
import { isIP } from 'node:net';
import { type NameKind, standIn, type Terms } from './terms';

/** The first group of each is the name. */
const NAMED_IN_TEXT: readonly [NameKind, RegExp][] = [
  ['user', /(?:\/home|[/\\]Users|\/var\/mail)[/\\]+([^\s/\\'"`:;,)]+(?: [^\s/\\]+(?=\\))?)/g],
  ['user', /\b(?:(?:PG)?USER|user(?:name)?)=['"]?([\p{L}_][\p{L}\d_.@-]*)/gu],
  ['user', /\b(?:user|role) "([^"\n]+)"/g],
  ['user', /\b[ug]id=\d+\(([^)\n]+)\)/g],
  ['user', /^(\S+) is not (?:in the sudoers|allowed to run sudo)/gm],
  ['user', /\b(?:set(?: local| session)? (?:role|authorization)(?: to| =)?) "?([\p{L}_][\p{L}\d_]*)/giu],
  ['user', /\b(?:postgres(?:ql)?|ssh):\/\/([^\s:@/]+)[^\s@/]*@/g],
  // A backend's process title: user, database, client.
  ['user', /\bpostgres: (?:\S+: )?(\S+) \S+ (?:\[local\]|[\w.:-]+\(\d+\))/g],
  ['host', /\bpostgres: (?:\S+: )?\S+ \S+ ([\w.-]+)\(\d+\)/g],
  ['host', /\b(?:postgres(?:ql)?|ssh):\/\/(?:[^\s@/]*@)?([\w.-]+)(?![^\s/]*@)/g],
  ['host', /\b(?:(?:PG)?HOST(?:NAME)?=|host(?:name)?=|host(?: name)? "|resolve host )([\w.-]+)/g],
  ['host', /(?:--context|--namespace|-n(?<=kubectl [^\n|;]{0,200}))[ =]'?((?<=')[^'\n]+|[\w.:/@-]+)/g],
  ['host', /(?:"nodeName": ?"|\btcp:\/\/)([\w.-]+)/g],
  // The journal's and syslog's lines, and `uname -a`.
  ['host', /(?<=\d\]? )([\w.-]+) (?:kernel|[\w-]+\[\d+\]): /g],
  ['host', /^Linux (?!version )([\w.-]+) \d+\.\d+/gm],
];

const PASSWORD = /(?<=password=)(?:'[^']*'|\S+)|(?<=:\/\/[^\s:@/]{1,99}:)[^\s@/]+(?=@)/gi;
const HOME_FOLDER = /(?<=\/home\/|[/\\]Users[/\\])[^\s/\\'"`:;,)]+(?: [^\s/\\]+(?=\\))?/g;
/** Not a kernel's version, such as 5.15.153.1-microsoft. */
const IPV4 = /(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d|-[a-z])/gi;
const IPV6 = /(?<![\w:])(?=[a-f:]{0,39}\d)[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}(?![\w:])/gi;
/** How /proc/PID/cgroup starts its line. */
const CGROUP_V2 = '0::';
const MAC = /(?<![\w:])[\da-f]{2}(?::[\da-f]{2}){5}(?![\w:])/gi;
/** Not a symbol, such as clock_gettime@plt, or a systemd unit. */
const MAILBOX =
  /(?<![\w.+-])[\w.+-]+@(?:[\w-]+\.)+(?!service|slice|scope|plt|got)[a-z]{2,}\b|(?<=Linux version \S{1,99} \()[^)\s]+/gi;
const DOMAIN =
  /(?<![\w.-])(?:[\w-]+\.)+(?:com|net|org|internal|lan|corp|cloud|localdomain|cluster\.local)(?![\w-]|\.\w)/gi;

export function kindNamedBy(label: string): NameKind | undefined {
  if (/\b(?:user ?(?:name)?|usename|rolname|role|login)$/.test(label)) return 'user';
  if (/\b(?:host ?(?:name)?|nodename|(?:client|server) addr(?:ess)?|^context|^namespace)$/.test(label))
    return 'host';
  return /\bapplication(?: name)?$/.test(label) ? 'application' : undefined;
}

export function collectNames(text: string, terms: Terms): void {
  for (const [kind, pattern] of NAMED_IN_TEXT) {
    for (const [, name = ''] of text.matchAll(pattern)) terms.addName(kind, name);
  }
}

export function withoutAddresses(text: string): string {
  const ifAddress = (found: string): string =>
    isIP(found) && found !== CGROUP_V2 ? standIn('address') : found;
  return text
    .replace(PASSWORD, '…')
    .replace(HOME_FOLDER, standIn('user'))
    .replace(MAILBOX, standIn('address'))
    .replace(IPV4, ifAddress)
    .replace(MAC, standIn('address'))
    .replace(IPV6, ifAddress);
}

/** Not for SQL, where `o.net` is a column, or for a playbook's links. */
export function withoutDomains(text: string): string {
  return text.replace(DOMAIN, standIn('host'));
}
