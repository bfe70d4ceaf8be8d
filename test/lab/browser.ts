import { type Browser, chromium } from 'playwright-core';
import { findProgram } from './processes';

const OFFLINE_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
];

export function findBrowser(): string | undefined {
  return ['chromium', 'chromium-browser', 'google-chrome'].map(findProgram).find(Boolean);
}

/** A headless Chromium. Playwright drives it through a pipe, so it ends with this process. */
export function launchBrowser(): Promise<Browser> {
  const executablePath = findBrowser();
  if (!executablePath) throw new Error('No browser is installed. Install the package chromium.');
  // An emulated GPU costs more than drawing without one.
  return chromium.launch({ executablePath, args: [...OFFLINE_FLAGS, '--disable-gpu'] });
}
