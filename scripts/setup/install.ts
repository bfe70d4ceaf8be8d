import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { createInterface } from 'node:readline/promises';
import { findProgram, IS_ROOT } from '../../test/lab/processes';
import { missingPackages, type Requirement, USES_APT } from './requirements';

/** Installs what is missing, where it can and may. The caller checks afterwards what it has. */
export async function installPackages(requirements: Requirement[]): Promise<void> {
  const packages = missingPackages(requirements);
  if (packages.length === 0 || !USES_APT) return;

  const onTerminal = process.stdin.isTTY && !process.env.CI;
  if (!IS_ROOT && !canSudo(onTerminal)) return;
  if (
    onTerminal &&
    !(await agrees(`Install ${packages.join(', ')} with apt${IS_ROOT ? '' : ' and sudo'}?`))
  ) {
    return;
  }

  console.error(`Installing ${packages.join(', ')}. Their system services stay off.`);
  const args = [path.join(import.meta.dirname, 'apt-install.sh'), ...packages];
  if (IS_ROOT) spawnSync('sh', args, { stdio: 'inherit' });
  else spawnSync('sudo', ['sh', ...args], { stdio: 'inherit' });
}

/** How to get these packages by hand. */
export function installAdvice(packages: string[]): string {
  return USES_APT
    ? `run: sudo apt-get install ${packages.join(' ')}`
    : `install what Debian packages as ${packages.join(', ')}`;
}

function canSudo(mayAskForPassword: boolean): boolean {
  if (!findProgram('sudo')) return false;
  return mayAskForPassword || spawnSync('sudo', ['-n', 'true']).status === 0;
}

async function agrees(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on('SIGINT', () => process.exit(130));
  const closed = new Promise<string>((resolve) => terminal.on('close', () => resolve('no')));
  const answer = await Promise.race([terminal.question(`${question} [Y/n] `).catch(() => 'no'), closed]);
  terminal.close();
  return /^(y|yes|)$/i.test(answer.trim());
}
