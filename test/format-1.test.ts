// What users stored with format 1, and the names that their scripts use. Mend a failure in the product, never in a sample.
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import manifest from '../package.json';
import { findingsOf } from '../src/engine/findings';
import { builtInPlaybooks, loadPlaybook } from '../src/playbook/load';
import { PROBES } from '../src/probes/registry';
import { readRecord } from '../src/record/file';
import { renderMarkdown } from '../src/view/markdown/record';
import { emptyMemory } from '../src/view/page/page';
import { recordHtml } from '../src/view/page/record';
import { renderText } from '../src/view/text/record';
import { readTargets } from '../src/workspace/targets';
import { scratchFolder } from './lab/scratch';

const sample = (name: string) => path.join(__dirname, 'fixtures', 'format-1', name);
const textOf = (name: string) => readFileSync(sample(name), 'utf8');

const AS_PEOPLE_SAVE = {
  'as it is': (text) => text,
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'with a BOM': (text) => `\uFEFF${text}`,
  'in UTF-16, as PowerShell redirects': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  'with no final newline': (text) => text.trimEnd(),
  'between blank lines': (text) => `\n\n${text}\n  \n`,
};

let scratch;
beforeAll(async () => {
  scratch = await scratchFolder('formats');
});
afterAll(() => scratch.remove());

describe.each(Object.entries(AS_PEOPLE_SAVE))('saved %s', (_name, vary) => {
  function saved(name: string) {
    const file = path.join(scratch.path, name);
    writeFileSync(file, vary(textOf(name)));
    return file;
  }

  test.each(['clock.plumb.json', 'flame.plumb.json'])('%s opens whole, in every view', async (name) => {
    const record = await readRecord(saved(name));
    expect(record).toEqual(JSON.parse(textOf(name)));
    const page = { surface: 'report', teaching: true, memory: emptyMemory(), flames: new Map() } as const;
    const views = [
      renderText(record, { color: false, width: 200 }),
      renderMarkdown(record),
      recordHtml(page, { record, live: false, playbooks: {} }).markup,
    ];
    const lastQuestion = record.steps.at(-1).question;
    for (const view of views) expect(view).toContain(lastQuestion);
  });

  test('the playbook loads, and judges as it did', async () => {
    const playbook = await loadPlaybook(saved('playbook.yaml'));
    const facts = { workMemBytes: 4194304, role: 'postgres', availableKilobytes: 8192, pageFaults: 3000 };
    expect(playbook.steps[0].lesson.evaluate(facts).choices[0]).toMatchObject({
      right: true,
      because: 'It is 4 MB.',
    });
    expect(
      findingsOf(playbook, { kind: 'statement', sql: 'SELECT 1' }, [{ id: 'all', facts }]),
    ).toMatchObject([
      {
        id: 'small-work-mem',
        verdict: 'found',
        severity: 'error',
        costMs: 3,
        node: 0,
        playbook: 'query-plan',
        headline: '3,000 page faults',
        message: 'A sort may use 4 MB, or 50% of what is free. That is 3.5× in 2 ms, and 2 ns.',
        remedies: [{ label: 'For now', text: 'Raise it.', code: "SET work_mem = '32MB';" }],
      },
      { id: 'slow-clock', verdict: 'unknown' },
    ]);
  });
});

test('the settings are read whole', () => {
  const settings = JSON.parse(textOf('settings.json'));
  const targets = settings['pgplumb.targets'];
  expect(readTargets({ user: targets })).toEqual({ targets, problems: [] });
  expect(Object.keys(manifest.contributes.configuration.properties)).toEqual(
    expect.arrayContaining(Object.keys(settings)),
  );
});

test('every released name is still there', async () => {
  const current = new Set([
    ...manifest.contributes.commands.map(({ command }) => `command ${command}`),
    ...[...PROBES.values()].flatMap(({ id, facts }) => [
      `probe ${id}`,
      ...Object.keys(facts.shape).map((fact) => `fact ${id}/${fact}`),
    ]),
    ...(await builtInPlaybooks()).flatMap(({ id, rules }) => rules.map((rule) => `rule ${id}/${rule.id}`)),
  ]);
  const released = textOf('names.txt').trim().split('\n');
  expect(released.filter((name) => !current.has(name))).toEqual([]);
});
