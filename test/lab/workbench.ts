// The parts of VS Code's window that tests, benchmarks and screenshots read and press.
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Locator } from 'playwright-core';
import type { Editor } from './editor';
import { scratchFolder } from './scratch';

export const PATIENCE = { timeout: 150_000, interval: 100 };

export const CONSENTS = ['Allow Tracing', 'Use sudo'];

async function until(what: string, holds: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + PATIENCE.timeout;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`Waited in vain for ${what}.`);
    await delay(PATIENCE.interval);
  }
}

export async function folderWith(files: Record<string, string>) {
  const scratch = await scratchFolder('workspace');
  const folder = path.join(scratch.path, 'shop');
  for (const [name, text] of Object.entries(files)) {
    await mkdir(path.dirname(path.join(folder, name)), { recursive: true });
    await writeFile(path.join(folder, name), text);
  }
  return { folder, remove: scratch.remove };
}

/** The editor draws spaces as no-break spaces. */
export async function textsOf(locator: Locator): Promise<string[]> {
  return (await locator.allTextContents()).map((text) => text.replace(/\s+/g, ' ').trim());
}

export function workbenchOf(editor: Editor) {
  const { page } = editor;
  const quickInput = page.locator('.quick-input-widget');
  const input = quickInput.locator('.quick-input-box input');
  const dialog = page.locator('.monaco-dialog-box');
  const storage = path.join(editor.userDataDir, 'User', 'globalStorage', 'pgplumb.pgplumb');
  const historyFolder = path.join(storage, 'investigations');
  const line = (text: string | RegExp) => page.locator('.view-lines .view-line', { hasText: text }).first();

  return {
    quickInput,
    input,
    dialog,
    historyFolder,
    line,
    lenses: page.locator('.codelens-decoration a'),
    problems: page.locator('.markers-panel .monaco-list-row'),
    toasts: page.locator('.notification-toast'),
    hover: page.locator('.monaco-resizable-hover .monaco-hover:visible'),
    status: page.locator('.statusbar-item[id="pgplumb.pgplumb.target"]'),
    rows: (view: string) =>
      page.locator('.pane', { has: page.locator(`h3:text-is("${view}")`) }).getByRole('treeitem'),

    /** What decorations add to the lines. It is drawn by CSS, so it is in no element's text. */
    notes: () =>
      page.locator('.view-lines span[class*="ced-"]').evaluateAll((spans) =>
        spans
          .map((span) => getComputedStyle(span, '::after').content)
          .filter((content) => content.startsWith('"'))
          .map((content) => content.slice(1, -1).trim()),
      ),

    /** The characters that lie above each solid underline, found by where they are drawn. */
    underlined: () =>
      page.locator('.view-overlays .cdr[class*="ced-"]').evaluateAll((marks) =>
        marks
          .filter((mark) => getComputedStyle(mark).borderBottomStyle === 'solid')
          .map((mark) => {
            const { left, right, top, height } = mark.getBoundingClientRect();
            const [from, to] = [left + 1, right - 1].map((x) =>
              document.caretRangeFromPoint(x, top + height / 2),
            );
            from.setEnd(to.startContainer, to.startOffset);
            const line = from.startContainer.parentElement.closest('.view-line').textContent;
            return { words: from.toString().trim(), line: line.replace(/\s/g, ' ') };
          }),
      ),

    /** Puts the cursor at the start of the line that holds this text. */
    async goTo(text: string | RegExp) {
      await line(text).click({ position: { x: 2, y: 5 } });
    },

    /** Pointing again each time, as a hover does not come to a mouse that was already there. */
    async pointAt(text: string | RegExp, x = 20) {
      await until('a hover', async () => {
        await line(text).hover({ position: { x: x + 2, y: 8 } });
        await line(text).hover({ position: { x, y: 8 } });
        return this.hover.waitFor({ timeout: 3000 }).then(
          () => true,
          () => false,
        );
      });
    },

    async pick(label: string | RegExp) {
      await quickInput.locator('.monaco-list-row', { hasText: label }).first().click();
    },

    /** For a list too long to be drawn whole. */
    async search(question: string | RegExp, label: string) {
      await quickInput.filter({ hasText: question }).waitFor();
      await input.fill(label);
      await this.pick(label);
    },

    async answer(question: string | RegExp, text: string) {
      await quickInput.filter({ hasText: question }).waitFor();
      await input.fill(text);
      await input.press('Enter');
    },

    async press(button: string) {
      await dialog.getByRole('button', { name: button, exact: true }).click();
    },

    async pressOneOf(buttons: string[]) {
      const button = dialog.getByRole('button', { name: new RegExp(`^(${buttons.join('|')})$`) });
      const label = await button.innerText();
      await button.click();
      return label;
    },

    async settings() {
      return JSON.parse(await readFile(editor.settingsFile, 'utf8'));
    },

    /** code-server does not always notice a change to the file, so the window is reloaded. */
    async configure(settings: object) {
      await writeFile(editor.settingsFile, JSON.stringify({ ...(await this.settings()), ...settings }));
      await editor.reload();
    },

    /** Newest first. */
    async records() {
      const names = (await readdir(historyFolder).catch(() => [])).filter((name) => name.endsWith('.json'));
      const read = async (name: string) => JSON.parse(await readFile(path.join(historyFolder, name), 'utf8'));
      return Promise.all(names.sort().reverse().map(read));
    },

    /** Runs `start`, and waits for the record that it makes to end. Meanwhile it presses `answers` in any dialog, and lists them as `pressed`. */
    async recordOf(start: () => Promise<unknown>, answers: string[] = []) {
      const before = (await this.records()).length;
      await start();
      const pressed: string[] = [];
      await until('the run to end', async () => {
        if (answers.length > 0 && (await dialog.isVisible())) pressed.push(await this.pressOneOf(answers));
        const records = await this.records();
        return records.length > before && records[0].finishedAt !== undefined;
      });
      return { ...(await this.records())[0], pressed };
    },

    async startAfresh(file: string) {
      await page.keyboard.press('Escape');
      await editor.runCommand('View: Close All Editors');
      await editor.openFile(file);
    },
  };
}

export type Workbench = ReturnType<typeof workbenchOf>;
