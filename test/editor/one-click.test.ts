// A new user's first click, with default settings, on a statement that lacks an index.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Editor, startEditor } from '../lab/editor';
import { startPostgres } from '../lab/postgres';
import { REPOSITORY } from '../lab/processes';
import { expectText, folderWith, PATIENCE, pictureFailures, workbenchOf } from './workbench';

let pg, workspace, editor: Editor;

beforeAll(async () => {
  pg = await startPostgres();
  await pg.sql(readFileSync(path.join(REPOSITORY, 'examples/practice-tables.sql'), 'utf8'));
  workspace = await folderWith({
    'orders.sql': 'SELECT id, total\nFROM orders\nWHERE customer_id = 4711 AND deleted_at IS NULL;\n',
  });
  editor = await startEditor({
    folder: workspace.folder,
    settings: { 'pgplumb.targets': [{ name: 'dev', db: pg.url }] },
  });
});

pictureFailures(() => editor);

afterAll(async () => {
  await editor?.stop();
  await pg?.stop();
  await workspace?.remove();
});

it('shows the cause and the CREATE INDEX on top, and underlines the table', async () => {
  const ui = workbenchOf(editor);
  await ui.startAfresh('orders.sql');
  await ui.recordOf(() => ui.lenses.getByText('Investigate', { exact: true }).click());

  const verdict = editor.webview().locator('#verdict');
  await expectText(verdict.getByRole('heading').first()).toContain(
    'Missing index: reads 500,000 rows of orders to find 10',
  );
  const code = verdict.getByText('CREATE INDEX CONCURRENTLY ON public.orders (customer_id);');
  await code.waitFor();
  expect(await code.evaluate((element) => element.getBoundingClientRect().bottom <= window.innerHeight)).toBe(
    true,
  );
  await expect
    .poll(ui.underlined, PATIENCE)
    .toContainEqual({ words: 'orders', line: expect.stringMatching(/^FROM orders/) });
});
