// Makes the pictures in media/screenshots/ again: the packaged extension in VS Code, on real faults in the guest.
import { mkdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { verdictOf } from '../src/record/verdict';
import { type EditorOnGuest, startEditorOnGuest } from '../test/lab/editor-on-guest';
import { REPOSITORY } from '../test/lab/processes';
import { CONSENTS } from '../test/lab/workbench';
import { runMain } from './setup/foreground';

const FOLDER = path.join(REPOSITORY, 'media', 'screenshots');
const MAX_BYTES = 200_000;
/** Lenses and decorations are drawn a little after the panel. */
const SETTLE_MS = 2500;

const TABLES = `
CREATE TABLE customers AS SELECT id, 'city ' || id % 50 AS city FROM generate_series(0, 999) AS id;
CREATE TABLE orders AS SELECT id, id % 1000 AS customer, id % 977 AS total FROM generate_series(1, 40000) AS id;
CREATE TABLE payments AS SELECT id, id % 5000 AS customer, now() - id * interval '1 min' AS paid_at, NULL::date AS deleted_at
  FROM generate_series(1, 200000) AS id;
ANALYZE`;

const FILES = {
  'latest.sql': `-- One customer's latest payments
SELECT id, paid_at
FROM payments
WHERE customer = 4711
  AND deleted_at IS NULL
ORDER BY paid_at DESC
LIMIT 10;
`,
  'count.sql': `-- Quick in the application,
-- slow under EXPLAIN ANALYZE.
SELECT count(*)
FROM generate_series(1, 10000);
`,
  'revenue.sql': `-- Revenue by city
SELECT city, sum(total)
FROM orders o
JOIN customers c ON c.id = o.customer
GROUP BY city
ORDER BY sum(total) DESC;
`,
  'audit.sql': `-- Orders in the audit's sample
SELECT count(*)
FROM orders o
JOIN customers c ON c.id = o.customer
WHERE o.total * 1.2 > 50;
`,
};

interface Scene {
  name: string;
  file: keyof typeof FILES;
  command: string;
  /** What the panel is scrolled to, where not its top. */
  focus?: string;
}

async function shoot({ editor, ui }: EditorOnGuest, { name, file, command, focus }: Scene): Promise<void> {
  await ui.startAfresh(file);
  await editor.runCommand('View: Close Primary Side Bar');
  const record = await ui.recordOf(() => editor.runCommand(`pgplumb: ${command}`), CONSENTS);
  const panel = editor.webview();
  await panel.locator('#export').waitFor();
  await editor.page.mouse.move(0, 0);
  if (focus) await panel.locator(focus).evaluate((element) => element.scrollIntoView());
  await editor.page.waitForTimeout(SETTLE_MS);

  const picture = path.join(FOLDER, `${name}.png`);
  await editor.screenshot(picture);
  const { size } = await stat(picture);
  if (size > MAX_BYTES) throw new Error(`${picture} takes ${size} bytes, above the limit of ${MAX_BYTES}.`);
  console.log(`${name}.png: ${verdictOf(record).headline}`);
}

async function main(): Promise<number> {
  await mkdir(FOLDER, { recursive: true });
  const lab = await startEditorOnGuest(FILES, {
    viewport: { width: 1400, height: 860 },
    settings: {
      'breadcrumbs.enabled': false,
      'editor.occurrencesHighlight': 'off',
      'editor.renderLineHighlight': 'none',
      'workbench.editor.enablePreview': false,
    },
  });
  try {
    const { guest } = lab;
    await guest.sql(TABLES);
    await shoot(lab, { name: 'index', file: 'latest.sql', command: 'Why Is This Slow? (Triage)' });
    await guest.run('echo 20000 100000 >/sys/fs/cgroup/postgres/cpu.max');
    await shoot(lab, { name: 'triage', file: 'revenue.sql', command: 'Why Is This Slow? (Triage)' });
    await guest.run('echo max >/sys/fs/cgroup/postgres/cpu.max');

    await guest.setClocksource('hpet');
    await shoot(lab, { name: 'clock', file: 'count.sql', command: 'Investigate EXPLAIN ANALYZE Overhead' });
    await shoot(lab, {
      name: 'plan',
      file: 'audit.sql',
      command: 'Investigate the Query Plan',
      focus: '.step:has(.plan)',
    });
    return 0;
  } finally {
    await lab.stop();
  }
}

runMain(main);
