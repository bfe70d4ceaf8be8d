// A real VS Code with the packaged extension, driven through a browser.
import type { FrameLocator, Page } from 'playwright-core';
import { launchBrowser } from './browser';
import { startCodeServer } from './code-server';
import { LAB_PASSWORD } from './password';
import { packagedExtension } from './package';

const THEMES = {
  light: 'Light Modern',
  dark: 'Dark Modern',
  'high-contrast': 'Default High Contrast',
};

const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'chat.disableAIFeatures': true,
  'extensions.ignoreRecommendations': true,
  'git.enabled': false,
  // It would offer to forward the port of every server in the lab.
  'remote.autoForwardPorts': false,
  'editor.minimap.enabled': false,
  'editor.cursorBlinking': 'solid',
  // A panel that has just loaded may take the focus.
  'workbench.quickOpen.closeOnFocusLost': false,
  'workbench.reduceMotion': 'on',
};

const TIMEOUT_MS = 60_000;

export interface EditorOptions {
  folder: string;
  /** Another .vsix, to install beside pgplumb's. */
  companion?: string;
  /** User settings. */
  settings?: Record<string, unknown>;
  theme?: keyof typeof THEMES;
  viewport?: { width: number; height: number };
  /** Added to the environment of the extension host. */
  env?: NodeJS.ProcessEnv;
  /** Turns workspace trust on, so that the folder opens untrusted. */
  workspaceTrust?: boolean;
}

export interface Editor {
  page: Page;
  /** The profile, with extensions' storage and logs. */
  userDataDir: string;
  /** The user's settings.json. */
  settingsFile: string;
  /** Opens a file at the top of the folder, from the explorer. */
  openFile(name: string): Promise<void>;
  /** Runs a command by its full title in the palette, such as `View: Close All Editors`. */
  runCommand(title: string): Promise<void>;
  /** The content of the visible webview. */
  webview(): FrameLocator;
  reload(): Promise<void>;
  screenshot(file: string): Promise<void>;
  stop(): Promise<void>;
}

export async function startEditor(options: EditorOptions): Promise<Editor> {
  const { folder, theme = 'dark', viewport = { width: 1440, height: 900 }, workspaceTrust = false } = options;
  const server = await startCodeServer({
    extensions: [await packagedExtension(), ...(options.companion ? [options.companion] : [])],
    settings: { ...QUIET_SETTINGS, 'workbench.colorTheme': THEMES[theme], ...options.settings },
    env: options.env,
    workspaceTrust,
  });
  const browser = await launchBrowser();
  const stop = async () => {
    await browser.close();
    await server.stop();
  };
  const permissions = ['clipboard-read', 'clipboard-write'];
  const page = await browser.newPage({ viewport, permissions, reducedMotion: 'reduce' });
  page.setDefaultTimeout(TIMEOUT_MS);
  try {
    await page.request.post(`${server.url}/login`, { form: { password: LAB_PASSWORD } });
    await page.goto(`${server.url}/?folder=${encodeURIComponent(folder)}`);
    await workbenchReady(page);
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    page,
    userDataDir: server.userDataDir,
    settingsFile: server.settingsFile,
    openFile: (name) => openFile(page, name),
    runCommand: (title) => runCommand(page, title),
    webview: () =>
      page.locator('iframe.webview.ready:visible').last().contentFrame().frameLocator('#active-frame'),
    async reload() {
      // Unlike the browser's reload, the command lets the editor save its state first.
      await Promise.all([page.waitForEvent('load'), runCommand(page, 'Developer: Reload Window')]);
      await workbenchReady(page);
    },
    screenshot: async (file) => void (await page.screenshot({ path: file })),
    stop,
  };
}

async function workbenchReady(page: Page): Promise<void> {
  await page.locator('.monaco-workbench .statusbar').waitFor();
  // A spinner drawn in software takes the CPU from the very query that is being timed.
  await page.addStyleTag({ content: '*, ::before { animation: none !important; }' });
  await page.waitForFunction(() => performance.getEntriesByName('code/didLoadExtensions').length > 0);
}

async function openFile(page: Page, name: string): Promise<void> {
  const explorer = page.locator('.explorer-folders-view');
  if (!(await explorer.isVisible())) await runCommand(page, 'File: Focus on Files Explorer');
  await explorer.getByRole('treeitem', { name, exact: true }).dblclick();
  await page.locator('.editor-group-container.active .tab.active', { hasText: name }).waitFor();
}

async function runCommand(page: Page, title: string): Promise<void> {
  const palette = page.locator('.quick-input-widget');
  const entry = palette.locator('.monaco-list-row .label-name').getByText(title, { exact: true }).first();
  const deadline = Date.now() + TIMEOUT_MS;
  // The palette lists the commands of the moment it opened.
  for (;;) {
    try {
      await page.keyboard.press('F1');
      await palette.locator('input[type=text]').fill(`>${title}`, { timeout: 5000 });
      await entry.waitFor({ timeout: 5000 });
      break;
    } catch (cause) {
      if (Date.now() > deadline) throw new Error(`The palette has no command "${title}".`, { cause });
      await page.keyboard.press('Escape');
    }
  }
  await entry.click();
}
