// From "Why is this slow?" to the deeper playbook, its flame graph, and the comparison after a fix.
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type EditorOnGuest, startEditorOnGuest } from '../lab/editor-on-guest';
import { seriousFaults } from './accessibility';
import { CONSENTS, expectText, PATIENCE, pictureFailures } from './workbench';

/** It sleeps, so that it still has time off the CPU to compare once the lock is gone. */
const SQL = 'SELECT pg_sleep(0.5) FROM invoices;\n';

let lab: EditorOnGuest, migration: pg.Client;

beforeAll(async () => {
  lab = await startEditorOnGuest({ 'invoices.sql': SQL });
  await lab.guest.sql('CREATE TABLE invoices AS SELECT 1 AS id');
  migration = new pg.Client(lab.guest.url).on('error', () => {});
  await migration.connect();
  await migration.query('BEGIN; ALTER TABLE invoices ADD COLUMN due date');
  await lab.editor.openFile('invoices.sql');
});

pictureFailures(() => lab.editor);

afterAll(() => lab?.stop());

const panel = () => lab.editor.webview();
const traced = (button: string) =>
  lab.ui.recordOf(() => panel().getByRole('button', { name: button }).first().click(), CONSENTS);

describe('a blocked statement', () => {
  it('is named as such by Investigate, which attaches nothing', async () => {
    const record = await lab.ui.recordOf(() => lab.ui.lenses.getByText('Investigate').click());
    expect([record.playbook.id, record.findings[0].id]).toEqual(['triage', 'lock-wait']);
    await expectText(panel().locator('#verdict')).toContain(`PID ${migration.processID}`);
    await expectText(panel().locator('.legend')).toMatch(/lock/i);
  });

  it('leads in one click to the deeper playbook, whose flame graph zooms', async () => {
    const record = await traced('Look deeper');
    expect([record.playbook.id, record.status]).toEqual(['off-cpu', 'done']);

    await panel().locator('g.frame[name=all]').waitFor();
    const { stack } = record.steps
      .flatMap(({ blocks }) => blocks.flatMap(({ stacks = [] }) => stacks))
      .reduce((a, b) => (a.weight > b.weight ? a : b));
    const leaf = stack.split(';').at(-1).replace('_[k]', '');
    await panel()
      .locator(`g.frame[name="${leaf}"] rect`)
      .evaluateAll((rects) => {
        const [widest] = rects.sort((a, b) => b.getBBox().width - a.getBBox().width);
        widest.id = 'widest';
      });
    await panel().locator('#widest').click();
    await panel().locator('.flame-search').hover();
    await expectText(panel().locator('.flame-status')).toContain(`Zoomed to ${leaf}`);
    await panel().getByRole('button', { name: 'Reset zoom' }).click();
    await expectText(panel().locator('.flame-status')).not.toContain('Zoomed');
    expect(await seriousFaults(lab.editor)).toEqual([]);
  });

  it('is shown as resolved by running it again once the lock is gone', async () => {
    await migration.query('ROLLBACK');
    await traced('Run again and compare');
    await lab.guest.stop();
    await expectText(panel().locator('h1')).toMatch(/problems? resolved/);
    await expectText(panel().locator('.compared')).toContain('Resolved: Waiting for a lock');
    await expect
      .poll(() => panel().locator('g.frame rect[fill*=shrank]').count(), PATIENCE)
      .toBeGreaterThan(0);
    expect(await seriousFaults(lab.editor)).toEqual([]);
  });
});
