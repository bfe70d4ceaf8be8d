// A container that dies whole, with pgplumb's shell in it. kubectl is constructed, from the API's fields.
import { writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { investigate, problemsIn } from '../../investigate';
import { startPostgresContainer } from '../../lab/container';
import { IS_ROOT } from '../../lab/processes';
import { forThisTest, open, sharedFolder, SOON, valueOf } from './harness';

const folder = sharedFolder('pod-kill');

async function killDuringTriage(reason: string) {
  const container = await forThisTest(startPostgresContainer({ distant: true }));
  const ended = (why: string, at: string) => ({ terminated: { reason: why, finishedAt: at } });
  const containerStatuses = [
    { state: {}, lastState: ended('OOMKilled', '2020-01-01T00:00:00Z') },
    { state: ended(reason, 'NOW'), lastState: {} },
  ];
  const status = JSON.stringify({ status: { containerStatuses } });
  const kubectl = `#!/bin/sh
[ $1 = exec ] && shift 4 && exec ${container.prefix} "$@"
echo '${status}' | sed "s/NOW/$(date -u +%FT%TZ)/"`;
  await writeFile(`${folder.path}/kubectl`, kubectl, { mode: 0o755 });

  const target = { name: 'pod', exec: `${folder.path}/kubectl exec -i db-0 --` };
  const record = investigate('triage', 'SELECT pg_sleep(600)', target);
  const onlooker = await open({ exec: container.prefix }, { needsDatabase: true });
  const sleepers = "(SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep')";
  await expect.poll(() => valueOf(onlooker, sleepers), SOON).toBe('1');
  await container.stop();
  return record;
}

test.skipIf(!IS_ROOT)("an OOM kill is told by the pod's status", async () => {
  const record = await killDuringTriage('OOMKilled');
  expect(record.failure).toBeUndefined();
  expect(problemsIn(record)[0]).toBe('oom-kill');
});

test.skipIf(!IS_ROOT)('an earlier kill does not explain another ending', async () => {
  expect((await killDuringTriage('Error')).failure?.kind).toBe('connection');
});
