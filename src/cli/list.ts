// pgplumb list: the built-in playbooks.
import type { Command } from 'commander';
import { builtInPlaybooks } from '../playbook/load';

async function list({ json }: { json?: boolean }): Promise<void> {
  const playbooks = (await builtInPlaybooks()).map(({ id, title, summary, subjects }) => ({
    id,
    title,
    summary,
    subjects,
  }));
  const width = Math.max(...playbooks.map(({ id }) => id.length));
  const lines = playbooks.map(({ id, title }) => `${id.padEnd(width)}  ${title}`);
  process.stdout.write(`${json ? JSON.stringify({ playbooks }, null, 2) : lines.join('\n')}\n`);
}

export function addListCommand(program: Command): void {
  program.command('list').description('list the playbooks').option('--json', 'print JSON').action(list);
}
