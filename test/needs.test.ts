// The core says what it needs, and only a front end says how to give it.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { parseDocument, visit, isPair, isScalar } from 'yaml';
import manifest from '../package.json';
import { FLAG_HINTS, flagHintsFor } from '../src/cli/hints';
import { readRecord } from '../src/record/file';
import { NEEDS, recordWithHints, withHints } from '../src/record/needs';
import { WriteRefusal } from '../src/sql/guard';
import { targetConfigSchema } from '../src/target/config';
import { asksToEditTarget, EDITOR_HINTS } from '../src/workspace/hints';

const filesIn = (folder: string, ending: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith(ending))
    .map((file) => path.join(folder, file));

/** A file's strings, with `${}` for what a template fills in, and without its shell scripts. */
function stringsOf(file: string) {
  const strings: string[] = [];
  const source = readFileSync(file, 'utf8');
  if (file.endsWith('.yaml')) {
    visit(parseDocument(source), (_, node) => {
      if (isPair(node) && String(node.key) === 'code') return visit.SKIP;
      if (isScalar(node)) strings.push(String(node.value));
    });
    return strings;
  }
  const walk = (node: ts.Node) => {
    if (ts.isTaggedTemplateExpression(node) && node.tag.getText() === 'sh') return;
    if (ts.isStringLiteralLike(node)) strings.push(node.text);
    if (ts.isTemplateExpression(node))
      strings.push(
        [node.head, ...node.templateSpans.map((span) => span.literal)].map((part) => part.text).join('${}'),
      );
    ts.forEachChild(node, walk);
  };
  walk(ts.createSourceFile(file, source, ts.ScriptTarget.Latest, true));
  return strings;
}

const FLAGS = new Set(
  filesIn('src/cli', '.ts')
    .filter((file) => !file.endsWith('hints.ts'))
    .flatMap(stringsOf)
    .flatMap((text) => /^(?:-\w, )?(--[a-z-]+)(?: [<[].*)?$/.exec(text)?.[1] ?? []),
);

/** Other programs have flags of the same name, which stand alone as an argument, or in a command line. */
const flagsNamedIn = (text: string) =>
  [...text.matchAll(/(?<![\w-])--[a-z][a-z-]*/g)]
    .filter(({ 0: flag, index }) => {
      const inCommand = /(^|[`(]|\|\s+)(\$\{\w*\}|docker|podman|kubectl|perf)( [^\s,;(`]+)* $/;
      return FLAGS.has(flag) && text !== flag && !inCommand.test(text.slice(0, index));
    })
    .map(([flag]) => flag);

test('the search for flags finds them in sentences, and not in the commands of other programs', () => {
  expect(flagsNamedIn('Add one with --ssh or `--local`.')).toEqual(['--ssh', '--local']);
  expect(flagsNamedIn('${} moved only slightly; --json lists every change.')).toEqual(['--json']);
  expect(flagsNamedIn('consent was not given (--yes gives it)')).toEqual(['--yes']);
  expect(flagsNamedIn('--param ${}=VALUE')).toEqual(['--param']);
  expect(flagsNamedIn('Run `docker inspect --format x`, and not `--rm`.')).toEqual([]);
});

test('no message outside cli/ names a flag', () => {
  const files = [...filesIn('src', '.ts'), ...filesIn('playbooks', '.yaml')];
  const named = files
    .filter((file) => !file.startsWith(path.join('src', 'cli')) && readFileSync(file, 'utf8').includes('--'))
    .flatMap((file) =>
      stringsOf(file).flatMap((text) => flagsNamedIn(text).map((flag) => `${file}: ${flag}`)),
    );
  expect(named).toEqual([]);
});

test('the hints name only flags, keys of a target and commands that exist', () => {
  const flags = Object.values(FLAG_HINTS)
    .join(' ')
    .match(/--[a-z-]+/g);
  expect([...FLAGS]).toEqual(expect.arrayContaining(flags!));

  const hints = Object.values(EDITOR_HINTS).join(' ');
  const known = [
    ...Object.keys(targetConfigSchema.shape),
    ...Object.keys(manifest.contributes.configuration.properties),
    ...manifest.contributes.commands.map(({ title }) => title),
  ];
  expect(known).toEqual(
    expect.arrayContaining([...hints.matchAll(/[`"](.+?)[`"]/g)].map(([, name]) => name)),
  );
});

test('each front end words a need in its own way', () => {
  const { message } = new WriteRefusal('deletes rows');
  expect(withHints(message, FLAG_HINTS)).toContain('Allow writes (--allow-writes) to run it');
  expect(withHints(message, EDITOR_HINTS)).toContain('Allow writes (with "Run Again and Compare"');
  expect(withHints(`${NEEDS.values}.`, flagHintsFor(['id', '1']))).toContain(
    '(--param id=VALUE --param 1=VALUE).',
  );
  expect([message, `${NEEDS.time}.`].map(asksToEditTarget)).toEqual([false, true]);
});

test("an earlier release's message, which names its flag, is not given it twice", () => {
  const stored = 'Allow writes (`--allow-writes`) to run it several times.';
  expect(withHints(stored, FLAG_HINTS)).toBe(stored);
});

test.each([
  ['triage', '--timeout'],
  ['query-plan', '--timeout'],
  ['cpu-scheduling', '--docker'],
  ['memory-pressure', '--docker'],
  ['memory-pressure', '--ssh'],
])('the playbook %s asks in the words that bring up %s', (id, flag) => {
  expect(withHints(stringsOf(`playbooks/${id}.yaml`).join('\n'), FLAG_HINTS)).toContain(`(${flag}`);
});

test("hints reach a record's failure, reasons, findings and remedies, and leave the record as it is", async () => {
  const record = await readRecord('playbooks/cases/clock.plumb.json');
  const message = `${NEEDS.shell}.`;
  record.failure = { kind: 'input', message };
  record.steps[0]!.reason = message;
  Object.assign(record.findings[0]!, { message, remedies: [{ text: message }] });
  expect(JSON.stringify(recordWithHints(record, FLAG_HINTS)).match(/\(--ssh, /g)).toHaveLength(4);
  expect(JSON.stringify(record)).not.toContain('--ssh');
});
