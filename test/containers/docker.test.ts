// Docker's limits, and their remedies.
import { expect, test } from 'vitest';
import { findingIn, investigate, problemsIn } from '../investigate';
import { engineFlags, findsAndCuresLimits, SHM_JOIN } from './limits';
import { Server, sharedGuest } from './server';

const guest = sharedGuest();

findsAndCuresLimits((name, limits) => Server.start(guest, name, engineFlags(limits)));

test('the lasting cure for /dev/shm keeps the rows of a container that was run with --rm', async () => {
  const server = await (await Server.start(guest, 'shop-db', '--rm')).loadOrders();
  const record = await investigate('shared-memory', SHM_JOIN, server.target());
  const { text } = findingIn(record, 'shm-too-small').remedies.find(({ label }) => label === 'For good')!;
  const [hold, flags] = [/`(docker create .+?)`/, /`(--shm-size .+?)`/].map((span) => span.exec(text)![1]);

  await guest.run(
    `${hold} pg:debian; docker stop -t 120 shop-db; while docker container inspect shop-db; do sleep 1; done`,
  );
  const replaced = await Server.start(guest, 'shop-db', `--rm ${flags}`);
  await replaced.expectEveryOrder();
  expect(problemsIn(await investigate('shared-memory', SHM_JOIN, replaced.target()))).toEqual([]);
});
