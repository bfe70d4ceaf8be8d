import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listContainers } from '../../src/target/containers';
import { scratchFolder } from '../lab/scratch';

/** Constructed: a `docker` command that runs this script. */
async function listedBy(script: string) {
  const scratch = await scratchFolder('docker');
  onTestFinished(scratch.remove);
  await writeFile(path.join(scratch.path, 'docker'), `#!/bin/sh\n${script}`, { mode: 0o755 });
  return listContainers({ PATH: scratch.path });
}

test("PostgreSQL's containers come first, known by image or port", async () => {
  const lines = [
    'metrics\tpostgres-exporter:v0.15\t9187/tcp',
    'shop-db,web/db\tpostgres:17\t0.0.0.0:5433->5432/tcp, [::]:5433->5432/tcp',
    'own\tour/image\t5432/tcp',
  ];
  expect(await listedBy(`echo '${lines.join('\n')}'`)).toEqual([
    { name: 'shop-db', image: 'postgres:17', port: 5433, looksLikePostgres: true },
    { name: 'own', image: 'our/image', looksLikePostgres: true },
    { name: 'metrics', image: 'postgres-exporter:v0.15', looksLikePostgres: false },
  ]);
});

test('there are none where Docker is stopped or missing', async () => {
  expect(await listedBy('echo no daemon >&2; exit 1')).toEqual([]);
  expect(await listContainers({ PATH: '/nonexistent' })).toEqual([]);
});
