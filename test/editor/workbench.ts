// What the editor tests add to the lab's workbench.
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Locator } from 'playwright-core';
import { afterEach, expect } from 'vitest';
import type { Editor } from '../lab/editor';
import { PATIENCE, textsOf } from '../lab/workbench';

export * from '../lab/workbench';

export function expectText(locator: Locator) {
  return expect.poll(async () => (await textsOf(locator)).join('\n'), PATIENCE);
}

/** A timeout says little of what the window showed instead. */
export function pictureFailures(editor: () => Editor) {
  afterEach(async ({ task }) => {
    if (task.result?.state !== 'fail') return;
    const file = path.join(tmpdir(), `pgplumb-failed-${task.name.replace(/\W+/g, '-').slice(0, 40)}.png`);
    await editor().screenshot(file);
    console.error(`The window is in ${file}`);
  });
}
