// The exported report and the panel's page, in Chromium with the network off.
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { compareRecords } from '../../src/record/compare';
import type { Investigation } from '../../src/record/investigation';
import { panelPage } from '../../src/view/panel-page';
import type { ToPanel } from '../../src/webview/messages';
import { launchBrowser } from '../lab/browser';
import { pgplumb } from '../lab/cli';
import { builtPackage } from '../lab/package';
import { scratchFolder } from '../lab/scratch';
import { everything, flame, largePlan, record, step, tainted } from '../view/constructed';

let browser: Browser;
let folder: Awaited<ReturnType<typeof scratchFolder>>;
let page: Page;
/** Script errors, breaches of the content policy, and requests that leave the machine. */
let troubles: string[] = [];

beforeAll(async () => {
  [browser, folder] = await Promise.all([launchBrowser(), scratchFolder('report'), builtPackage()]);
});
afterEach(async () => {
  await page?.context().close();
  expect(troubles.splice(0)).toEqual([]);
});
afterAll(async () => {
  await browser?.close();
  await folder?.remove();
});

async function save(name: string, content: string) {
  await writeFile(path.join(folder.path, name), content);
  return path.join(folder.path, name);
}

async function open(markup: string, options: BrowserContextOptions = {}, beforeLoad = '') {
  const permissions = ['clipboard-read', 'clipboard-write'];
  page = await (await browser.newContext({ offline: true, permissions, ...options })).newPage();
  troubles = [];
  page.on('pageerror', (error) => troubles.push(error.message));
  page.on('console', (message) => message.type() === 'error' && troubles.push(message.text()));
  page.on('request', (request) => request.url().startsWith('file:') || troubles.push(request.url()));
  await page.addInitScript(beforeLoad);
  await page.goto(pathToFileURL(await save('page.html', markup)).href);
}

async function openReport(shown: Investigation, options?: BrowserContextOptions) {
  const { stdout, stderr } = await pgplumb([
    'show',
    await save('a.plumb.json', JSON.stringify(shown)),
    '--format',
    'html',
  ]);
  expect(stderr).toBe('');
  await open(stdout, options);
}

const shows = (selector: string, text: string | RegExp) =>
  page.locator(selector, { hasText: text }).first().waitFor();
const focused = () => page.locator(':focus').first().innerText();
const frame = (name: string) => page.locator(`g.frame[name="${name}"] rect`);

async function press(...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key);
}

async function openEverything() {
  await page.locator('[role=treeitem] > .node').first().click();
  const closed = page.locator('details:not([open], .runs .aside, .more .runs) > summary:visible');
  while ((await closed.count()) > 0) await closed.first().dispatchEvent('click');
}

async function seriousFaults() {
  await page.evaluate(axe.source);
  const { violations, passes } = await page.evaluate<axe.AxeResults>('axe.run()');
  expect(passes.map(({ id }) => id)).toContain('color-contrast');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}

describe('the exported report', () => {
  it('shows a comparison, with its flame graph', async () => {
    const sides = [10, 70].map((weight) =>
      record({ steps: [step('profile', { blocks: [flame({ 'postgres;ExecScan': weight })] })] }),
    );
    const files = await Promise.all(sides.map((side, at) => save(`${at}.plumb.json`, JSON.stringify(side))));
    await open((await pgplumb(['compare', ...files, '--format', 'html'])).stdout);
    await shows('h1', 'No verdict changed');
    await frame('ExecScan').waitFor();
  });

  it.each(['text', 'markdown', 'html', 'json'])(
    'has no control character, nor has the format %s',
    async (format) => {
      const hostile = await save(
        'a.plumb.json',
        JSON.stringify(tainted(everything(), '\u001b]0;x\u0007\u009b2J\u202e\0')),
      );
      const plain = await save('b.plumb.json', JSON.stringify(everything()));
      for (const command of [
        ['show', hostile],
        ['compare', plain, hostile],
      ]) {
        const { stdout } = await pgplumb([...command, '--format', format]);
        expect(stdout).toContain('A CPU quota holds it back');
        expect(stdout.match(/(?![\n\t])[\p{Cc}\u202e]/gu)).toBeNull();
      }
    },
  );

  it('zooms and searches a flame graph, by mouse and by keyboard', async () => {
    await openReport(everything());
    await frame('logger').click();
    await frame('postgres').waitFor({ state: 'detached' });
    await page.getByRole('button', { name: 'Reset zoom' }).click();
    await frame('postgres').waitFor();
    await press('ArrowUp', 'ArrowUp');
    await shows('.flame-status', 'Zoomed to ExecScan: 70%');
    await press('Escape');

    // Both posix_fadvise and its callee match, and their samples count once.
    await page.getByRole('searchbox').fill('FADV');
    await shows('.flame-matches', 'Matched: 30%');
    expect(await page.locator('rect[fill*=match]').count()).toBe(2);
    await page.getByRole('searchbox').fill('(');
    await shows('.flame-matches', 'No match');
  });

  it('walks a plan of 501 nodes by keyboard', async () => {
    await openReport(record({ steps: [step('plan', { plan: largePlan() })] }));
    await page.getByRole('link', { name: 'Seq Scan on part_200' }).focus();
    await press('Enter');
    expect(await focused()).toMatch(/Seq Scan on part_200.*Self time\s+800 ms/s);
    await press('ArrowLeft', 'ArrowLeft');
    expect(await focused()).toMatch(/Materialize.*1 node folded, 80%/s);
    await press('Home', 'ArrowDown');
    expect(await focused()).toContain('Show 240 smaller nodes');
    await press('Enter', 'End', 'ArrowRight', 'ArrowRight', 'Enter');
    expect(await focused()).toMatch(/Seq Scan on part_249.*Estimated rows/s);
    await press('Shift+Tab', 'Tab');
    expect(await focused()).toContain('part_249');
    await press('Home');
    expect(await focused()).toContain('Append');
  });

  it('copies a remedy, explains a term, and leads from a finding to its raw output', async () => {
    await openReport(everything());
    await page.locator('#verdict').getByRole('button', { name: 'Copy' }).click();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe('docker update --cpus 2 db');
    await page.locator('.term', { hasText: 'cgroup' }).hover();
    await shows('[role=tooltip]', 'A group of processes');
    await page.getByRole('button', { name: 'Collapse all' }).click();
    await page.locator('#verdict').getByRole('link', { name: 'step 1' }).click();
    await press('Tab');
    await shows('[role=tooltip]', 'without a system call');
    await page.getByText('cat /proc/file1').click();
    await shows('pre.output', 'sample 1');
  });

  it('keeps hostile text as text, with and without its script', async () => {
    const hostile = `"'></script></title><!--<img class=planted src=x onerror="document.body.remove()">`;
    const shown = tainted(everything(), hostile);
    await openReport(shown, { javaScriptEnabled: false });
    expect(await page.locator('#verdict h2').innerText()).toContain(`A CPU quota holds it back${hostile}`);
    expect(await page.locator('.planted').count()).toBe(0);
    await page.context().close();

    await open(await readFile(path.join(folder.path, 'page.html'), 'utf8'));
    await openEverything();
    await shows('pre.output', hostile);
    await shows('.d3-flame-graph-label', hostile);
    expect(await page.locator('.planted').count()).toBe(0);
  });

  it.each([
    ['light', 1100],
    ['dark', 400],
  ] as const)('has no serious accessibility fault when %s and %i px wide', async (colorScheme, width) => {
    await openReport(everything(), { colorScheme, viewport: { width, height: 900 } });
    await openEverything();
    expect(await seriousFaults()).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  });
});

describe("the panel's page", () => {
  // The far end of the page's message channel. The editor tests cover the real one.
  const CHANNEL = `window.sent = []; window.acquireVsCodeApi = () => ({
    postMessage: (message) => sent.push(message),
    getState: () => JSON.parse(sessionStorage.state ?? 'null'),
    setState: (state) => (sessionStorage.state = JSON.stringify(state)),
  });`;
  const post = (message: ToPanel) =>
    page.evaluate((data) => void dispatchEvent(new MessageEvent('message', { data })), message);
  const showLive = (shown: Investigation) =>
    post({ type: 'record', record: shown, live: true, teaching: true, playbooks: {} });

  async function openPanel() {
    const root = await builtPackage();
    const addressOf = (file: string) => pathToFileURL(path.join(root, file)).href;
    await open(panelPage({ name: 'panel', cspSource: 'file:', nonce: 'test', addressOf }), {}, CHANNEL);
  }

  it('keeps open sections, focus, scroll and zoom through an update and a reload', async () => {
    await openPanel();
    const paused: Investigation = { ...everything(), status: 'paused' };
    paused.steps.push(step('last', { status: 'pending' }));
    await showLive(paused);
    await page.getByText('cat /proc/file1').click();
    await frame('logger').click();
    await page.getByRole('textbox', { name: 'Search functions' }).fill('flush');
    const scrolled = await page.evaluate(() => scrollY);
    expect(scrolled).toBeGreaterThan(0);

    const expectKept = async () => {
      await shows('.flame-matches', 'Matched: 30%');
      await shows('pre.output', 'sample 1');
      expect(await frame('postgres').count()).toBe(0);
      expect(await page.evaluate(() => scrollY)).toBe(scrolled);
    };
    const running: Investigation = {
      ...paused,
      status: 'running',
      steps: paused.steps.with(-1, step('last', { status: 'running' })),
    };
    await showLive(running);
    await shows('#progress', 'Step 6 of 6');
    await expectKept();
    expect(await page.evaluate(() => document.activeElement?.className)).toContain('flame-search');

    await page.waitForFunction(() => sessionStorage.state?.includes('flush'));
    await page.reload();
    await showLive(running);
    await expectKept();
    await page.getByRole('button', { name: 'Cancel' }).click();
    expect(await page.evaluate('sent')).toEqual([{ type: 'ready' }, { type: 'cancel' }]);
  });

  it('draws what vanished in a differential flame graph, and says why a file cannot be shown', async () => {
    await openPanel();
    const after = everything();
    after.steps[0].blocks = [flame({ 'postgres;ExecScan;heap_getnext': 90 })];
    await post({ type: 'comparison', comparison: compareRecords(everything(), after) });
    expect(await frame('logger').getAttribute('fill')).toContain('shrank');
    expect(await frame('heap_getnext').getAttribute('fill')).toContain('grew');
    await post({ type: 'error', message: 'It is cut short.' });
    await shows('[role=alert]', 'It is cut short.');
  });
});
