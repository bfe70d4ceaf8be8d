import { expect, test } from 'vitest';
import { parseConninfo } from '../../src/target/postgres/conninfo';
import { readSettings } from '../../src/target/postgres/settings';
import { containerOf } from '../../src/target/shell/prefix';
import { parseDestination } from '../../src/target/ssh/options';

test.each([
  ['shop', { dbname: 'shop' }],
  [
    ' postgres://app:p%40ss@db1:5433/my%20shop\n',
    { user: 'app', password: 'p@ss', host: 'db1', port: '5433', dbname: 'my shop' },
  ],
  ['postgres://app:p@ss@db1/shop', { user: 'app', password: 'p@ss', host: 'db1', dbname: 'shop' }],
  [
    'postgresql://[::1]:5433,db2/shop?ssl=true',
    { host: '::1,db2', port: '5433,', dbname: 'shop', sslmode: 'require' },
  ],
  ['postgresql://%2Frun%2Fpostgresql/shop', { host: '/run/postgresql', dbname: 'shop' }],
  ['postgresql://db1/shop?user=me@corp', { host: 'db1', dbname: 'shop', user: 'me@corp' }],
  [String.raw`host = db1  password='it\'s \\' dbname=''`, { host: 'db1', password: "it's \\", dbname: '' }],
])('%j', (text, expected) => expect(parseConninfo(text)).toEqual(expected));

test.each([
  ['mysql://app:hunter2@db1/shop', 'must start with postgresql://'],
  ['jdbc:postgresql://db1/shop?password=hunter2', 'must start with postgresql://'],
  ['app:hunter2@db1', 'must start with postgresql://'],
  ['postgres://app:hunter2/x@db1/shop', 'write / as %2F'],
  ['postgres://app:hunter2%@db1', '%25'],
  ["password='hunter2", 'key=value'],
  ['password=hunter2 sslmode=yes', 'sslmode must be one of'],
  ['password=hunter2 port=99999', 'up to 65535'],
  ['password=hunter2 database=shop', '"database" is not a connection option'],
])('%j is refused, without its password', async (text, cause) => {
  const error = await readSettings(text, {}).catch((caught) => caught);
  expect(error).toMatchObject({ kind: 'input', message: expect.stringContaining(cause) });
  expect(error.message).not.toContain('hunter2');
});

test.each([
  ['me@corp@db1:2222', { user: 'me@corp', host: 'db1', port: '2222' }],
  ['ssh://me@[::1]:22', { user: 'me', host: '::1', port: '22' }],
  ['fe80::1', { host: 'fe80::1' }],
])('the SSH destination %s', (text, expected) => expect(parseDestination(text)).toEqual(expected));

test.each(['-v', 'db1; echo', '$(echo)', 'me:secret@db1', ''])('%j is no host, container or pod', (name) => {
  expect(() => parseDestination(name)).toThrow('[user@]host[:port]');
  expect(() => containerOf({ name: 'lab', docker: name })).toThrow("not a container's name");
  expect(() => containerOf({ name: 'lab', kubectl: name })).toThrow("not a pod's name");
});
