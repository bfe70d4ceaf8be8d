import axe from 'axe-core';
import type { Editor } from '../lab/editor';

/** The serious faults that axe finds in the visible panel. */
export async function seriousFaults(editor: Editor): Promise<string[]> {
  const frame = await (await editor.webview().locator('main').elementHandle()).ownerFrame();
  await frame.evaluate(axe.source);
  const { violations, passes } = await frame.evaluate(() => window.axe.run(document, { iframes: false }));
  if (passes.length === 0) throw new Error('axe checked nothing.');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, any }) => `${id}: ${html} ${any[0]?.message ?? ''}`));
}
