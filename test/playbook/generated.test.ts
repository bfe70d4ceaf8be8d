import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generatedFiles } from '../../scripts/generated-files';
import { installedFile } from '../../src/installation';
import { PROBES } from '../../src/probes/registry';

test('the schema and the reference match the playbooks (`npm run generate`)', async () => {
  for (const [file, text] of Object.entries(await generatedFiles())) {
    expect(readFileSync(installedFile(file), 'utf8'), file).toBe(text);
  }
});

test('every fact is described', () => {
  const facts = [...PROBES.values()].flatMap((probe) => Object.entries(probe.facts.shape));
  expect(facts.filter(([, schema]) => !schema.description).map(([name]) => name)).toEqual([]);
});
