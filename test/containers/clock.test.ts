// The slow clock, for a server in Docker whose image has no perf and no gdb.
import { beforeAll, expect, test } from 'vitest';
import { factsIn, findingIn, investigate, problemsIn, stepIn, STORY_QUERY } from '../investigate';
import { Server, sharedGuest } from './server';

const guest = sharedGuest();
const servers: Record<string, Server> = {};
const aboutEveryRead = expect.toSatisfy((count) => Math.abs(count - 20_016) <= 30, 'about 20,016');

beforeAll(async () => {
  for (const image of ['debian', 'busybox'])
    servers[image] = await Server.start(guest, `shop-${image}`, '', `pg:${image}`);
});

test('with tsc, every step runs and nothing is found', async () => {
  await guest.setClocksource('tsc');
  const record = await investigate('explain-overhead', STORY_QUERY, servers.debian.target());
  expect(record.steps.filter(({ status }) => status !== 'done')).toEqual([]);
  expect(factsIn(record)).toMatchObject({
    clockSyscalls: 0,
    libcClockCalls: aboutEveryRead,
    inContainer: true,
  });
  expect(problemsIn(record)).toEqual([]);
});

test('without sudo, the verdict is the same and the tracers say what they lack', async () => {
  await guest.setClocksource('hpet');
  const record = await investigate('explain-overhead', STORY_QUERY, servers.debian.target('developer'));
  expect(problemsIn(record)[0]).toBe('slow-clock');
  for (const id of ['syscalls', 'libc-calls']) expect(stepIn(record, id).reason).toContain('sudo');
  await servers.debian.expectNoRestart();
});

test.each(['debian', 'busybox'])(
  "with hpet, the host's tools tell the whole story of pg:%s, and the remedy cures it",
  async (image) => {
    await guest.setClocksource('hpet');
    const run = () => investigate('explain-overhead', STORY_QUERY, servers[image].target());
    const record = await run();
    expect(record.steps.filter(({ status }) => status !== 'done')).toEqual([]);
    expect(factsIn(record)).toMatchObject({
      clocksource: 'hpet',
      clockCall: 'clock_gettime',
      clockSyscalls: aboutEveryRead,
      libcClockCalls: aboutEveryRead,
    });
    expect(problemsIn(record).slice(0, 2)).toEqual(['slow-clock', 'clock-syscalls']);

    await guest.run(
      findingIn(record, 'slow-clock').remedies.find(({ code }) => code?.includes('clocksource'))!.code!,
    );
    expect(problemsIn(await run())).toEqual([]);
    await servers[image].expectNoRestart();
  },
);
