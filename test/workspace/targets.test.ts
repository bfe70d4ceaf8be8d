import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { splitPassword } from '../../src/workspace/conninfo';
import { pinned, withPin } from '../../src/workspace/context-pins';
import { sshAliases } from '../../src/target/ssh/config-file';
import { describeRoute, readTargets } from '../../src/workspace/targets';

describe('readTargets', () => {
  it("joins the user's targets and the workspace's", () => {
    const { targets, problems } = readTargets({
      user: [{ name: 'a' }],
      workspace: [{ name: 'b', ssh: 'db1' }],
    });
    expect(targets).toEqual([{ name: 'a' }, { name: 'b', ssh: 'db1' }]);
    expect(problems).toEqual([]);
  });

  it.each([
    ['db1', /^Target 1 in user settings must be an object/],
    [null, /^Target 1 in user settings must be an object/],
    [{ ssh: 'db1' }, /^Target 1 in user settings has a bad "name"/],
    [{ name: 'p', prodution: true }, /^Target "p" in user settings has the unknown key "prodution"/],
    [{ name: 'p', production: 'yes' }, /^Target "p" in user settings has a bad "production" \(.*boolean/],
  ])('names the fault in %j, and keeps the other entries', (entry, message) => {
    const { targets, problems } = readTargets({ user: [entry, { name: 'good' }] });
    expect(targets).toEqual([{ name: 'good' }]);
    expect(problems).toEqual([expect.stringMatching(message)]);
  });

  it("does not let a workspace redefine the user's target", () => {
    const user = [{ name: 'shop', production: true }];
    expect(readTargets({ user, workspace: [{ name: 'shop' }] })).toEqual({
      targets: user,
      problems: ['Target "shop" in workspace settings has the name of an earlier target.'],
    });
  });

  it('says so when the setting is no list', () => {
    expect(readTargets({ user: { name: 'a' } }).problems).toEqual([
      'pgplumb.targets in user settings must be a list.',
    ]);
  });

  it('describes a route without the connection string', () => {
    expect(describeRoute({ name: 'a', db: 'password=x' })).toBe('SQL alone');
    expect(describeRoute({ name: 'a', ssh: 'h', docker: 'pg', production: true })).toBe(
      'ssh h → docker pg · production',
    );
  });
});

describe('splitPassword', () => {
  it.each([
    ['postgres://app:s3cret@db:5432/shop', 'postgres://app@db:5432/shop', 's3cret'],
    [
      ' postgresql://app:p%40ss%2F@db/shop?sslmode=require ',
      'postgresql://app@db/shop?sslmode=require',
      'p@ss/',
    ],
    ['postgres://app:p@s:s@db/shop', 'postgres://app@db/shop', 'p@s:s'],
    ['postgres://db/shop?password=x&sslmode=require', 'postgres://db/shop?sslmode=require', 'x'],
    ['postgres://db:5432/shop?user=a@b&password=x', 'postgres://db:5432/shop?user=a@b', 'x'],
    ["host=db password = 'it\\'s a b' user=app", 'host=db user=app', "it's a b"],
    ["options='-c password=no' host=db", "options='-c password=no' host=db", undefined],
    ['postgres://app@db:5432/shop', 'postgres://app@db:5432/shop', undefined],
    ['', '', undefined],
  ])('%s', (typed, conninfo, password) => {
    expect(splitPassword(typed)).toEqual({ conninfo, password });
  });

  it.each(['postgres://app:a/hunter2@db/shop', 'app:hunter2@db', 'host=db sslpassword=hunter2'])(
    'refuses %s, and does not repeat the secret',
    (typed) => {
      expect(() => splitPassword(typed)).toThrow(/^(?!.*hunter2).*(cannot be read|Leave out)/);
    },
  );
});

describe('sshAliases', () => {
  it('follows Include, even in a circle, and leaves out patterns', async () => {
    const home = await mkdtemp(path.join(tmpdir(), 'pgplumb-aliases-'));
    onTestFinished(() => rm(home, { recursive: true }));
    const folder = path.join(home, '.ssh');
    await mkdir(path.join(folder, 'conf.d'), { recursive: true });
    const config =
      'Include conf.d/*.conf\r\nHost db1 db2 # shop\r\n  HostName h\r\nhost=bastion\r\nHost *.corp !db3\r\n';
    await writeFile(path.join(folder, 'config'), config);
    await writeFile(path.join(folder, 'conf.d', 'a.conf'), 'Host "staging"\nInclude config\n');
    await writeFile(path.join(folder, 'conf.d', 'a.bak'), 'Host old\n');
    expect(await sshAliases(home)).toEqual(['staging', 'db1', 'db2', 'bastion']);
    expect(await sshAliases(path.join(folder, 'missing'))).toEqual([]);
  });
});

describe('a saved pod that names no context', () => {
  const stored = { name: 'dev', kubectl: 'pg-0' };
  const first = { context: 'minikube', namespace: 'shop' };

  it('still opens, and keeps the first context in which it was reached', () => {
    expect(readTargets({ user: [stored] })).toEqual({ targets: [stored], problems: [] });
    const pins = withPin({}, stored, first)!;
    expect(describeRoute(pinned(stored, pins))).toBe('kubectl pg-0 · context minikube, namespace shop');
    expect(withPin(pins, stored, { context: 'prod', namespace: 'shop' })).toBeUndefined();
    expect(withPin(pins, pinned(stored, pins), first)).toBeUndefined();
  });

  it('is not pinned by a run that reached nothing, and is moved by its settings', () => {
    expect(withPin({}, stored, {})).toBeUndefined();
    const moved = { ...stored, context: 'prod' };
    expect(pinned(moved, withPin({}, stored, first)!)).toEqual(moved);
  });
});
