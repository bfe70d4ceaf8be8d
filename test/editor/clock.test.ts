// The clock investigation as a user meets it: the packaged extension, over SSH, on a kernel that uses hpet.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Editor } from '../lab/editor';
import { type EditorOnGuest, startEditorOnGuest } from '../lab/editor-on-guest';
import type { Guest } from '../lab/guest';
import { seriousFaults } from './accessibility';
import { CONSENTS, expectText, PATIENCE, textsOf, pictureFailures, type Workbench } from './workbench';

const SQL = `-- Quick in the application, slow under EXPLAIN ANALYZE.
SELECT count(*)
FROM generate_series(1, 10000);

SELECT now();
`;

let lab: EditorOnGuest, guest: Guest, editor: Editor, ui: Workbench;
let headline: string;

beforeAll(async () => {
  lab = await startEditorOnGuest(
    { 'report.sql': SQL },
    { settings: { 'pgplumb.defaultPlaybook': 'explain-overhead' } },
  );
  ({ guest, editor, ui } = lab);
  await guest.setClocksource('hpet');
  await editor.openFile('report.sql');
});

pictureFailures(() => editor);

afterAll(() => lab?.stop());

const found = (record) => record.findings.filter(({ verdict }) => verdict === 'found').map(({ id }) => id);

describe('the clock investigation', () => {
  it('runs from the CodeLens, and asks before sudo and tracing', async () => {
    await expect
      .poll(() => textsOf(ui.lenses), PATIENCE)
      .toEqual(['Investigate', 'Playbook…', 'Investigate', 'Playbook…']);
    const record = await ui.recordOf(async () => {
      await ui.lenses.first().click();
      await ui.pressOneOf(CONSENTS);
      await ui.pressOneOf(CONSENTS);
    });
    expect(found(record)).toEqual(expect.arrayContaining(['slow-clock', 'clock-syscalls']));
    expect(record.subject.sql).toBe('SELECT count(*)\nFROM generate_series(1, 10000)');
    headline = record.findings[0].headline.replaceAll('`', '');
  });

  it('shows the verdict and every step in an accessible panel beside the file', async () => {
    const panel = editor.webview();
    await expectText(panel.locator('#verdict')).toContain(headline);
    await expectText(panel.locator('main')).toMatch(/hpet/);
    const done = (await ui.records())[0].steps.filter(({ status }) => status === 'done');
    await panel.locator('#export').waitFor();
    expect(await panel.locator('.step.done').count()).toBe(done.length);
    expect(await editor.page.locator('.editor-group-container').count()).toBe(2);
    expect(await seriousFaults(editor)).toEqual([]);
  });

  it('runs from the palette, and reaches the verdict when tracing is refused', async () => {
    await ui.goTo('FROM generate_series');
    const record = await ui.recordOf(
      () => editor.runCommand('pgplumb: Investigate EXPLAIN ANALYZE Overhead'),
      ['Cancel'],
    );
    await guest.stop();
    expect(found(record)).toContain('slow-clock');
    expect(record.steps.filter(({ facts }) => 'clockSyscalls' in facts)).toEqual([]);
    expect(await editor.page.locator('.editor-group-container').count()).toBe(2);
    headline = record.findings[0].headline.replaceAll('`', '');
  });

  it('annotates the statement, and each annotation leads back to the evidence', async () => {
    const { findings } = (await ui.records())[0];
    const leadsBack = async (click) => {
      await ui.startAfresh('report.sql');
      await click();
      await expectText(editor.webview().locator('#verdict')).toContain(headline);
    };
    await expect.poll(ui.notes, PATIENCE).toContainEqual(expect.stringContaining(findings[0].title));
    await leadsBack(() => ui.lenses.filter({ hasText: headline }).click());
    await leadsBack(async () => {
      await ui.pointAt('FROM generate_series');
      await ui.hover.getByText('Show evidence').first().click();
    });
    await leadsBack(async () => {
      await editor.runCommand('View: Focus Problems (Errors, Warnings, Infos)');
      await expectText(ui.problems).toContain(headline);
      await ui.problems.getByText(findings[0].id, { exact: true }).click();
    });
  });

  it('follows the statement through an edit and a reload', async () => {
    await ui.goTo('Quick in the application');
    await editor.page.keyboard.insertText('SELECT 1;\n\n');
    await expectText(ui.problems).toContain('[Ln 4, Col 1]');
    expect((await textsOf(ui.lenses)).join()).not.toContain('Edited');

    await ui.goTo('FROM generate_series');
    await editor.page.keyboard.insertText('+ 1 ');
    await expectText(ui.lenses).toContain(`Edited since measured: ${headline}`);
    await editor.runCommand('File: Save');
    await editor.reload();

    await expectText(ui.lenses).toContain(`Edited since measured: ${headline}`);
    await expect.poll(ui.notes, PATIENCE).toEqual(['edited since measured']);
    await expectText(editor.webview().locator('#verdict')).toContain(headline);

    await ui.goTo('FROM generate_series');
    for (let count = 0; count < '+ 1 '.length; count++) await editor.page.keyboard.press('Delete');
    await expectText(ui.lenses).not.toContain('Edited');
    await expectText(ui.lenses).toContain(headline);
  });

  it('writes the findings as one comment, however often it is asked', async () => {
    const written = async () => {
      await editor.runCommand('pgplumb: Write Findings as a Comment');
      await expectText(editor.page.locator('.view-lines').first()).toContain('pgplumb');
      await editor.runCommand('File: Save');
      const read = () => readFile(path.join(lab.folder, 'report.sql'), 'utf8');
      await expect.poll(read, PATIENCE).toContain('pgplumb');
      return read();
    };
    const once = await written();
    expect(once).toMatch(/hpet[^]*SELECT count/);
    expect(await written()).toBe(once);
    expect((await textsOf(ui.lenses)).join()).not.toContain('Edited');
  });

  it('clears the annotations, and keeps the investigations until they are deleted', async () => {
    await editor.runCommand('pgplumb: Clear Annotations');
    await expectText(ui.lenses).not.toContain(headline);
    await expect.poll(ui.notes, PATIENCE).toEqual([]);
    await expectText(ui.problems).not.toContain(headline);

    await editor.runCommand('pgplumb: Focus on Investigations View');
    const rows = ui.rows('Investigations');
    await expect.poll(() => rows.count(), PATIENCE).toBe(2);
    await rows.first().hover();
    await rows.first().getByRole('button', { name: 'Delete Investigation…' }).click();
    await ui.press('Delete');
    await expect.poll(() => rows.count(), PATIENCE).toBe(1);
    expect(await ui.records()).toHaveLength(1);
  });
});
