// Evidence that the playbooks collected in the lab's guest (Debian 12, Linux 6.1), without its commands.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { Investigation } from '../../../src/record/investigation';

type Captured = Pick<Investigation, 'subject' | 'steps'>;

/** `edit` changes each output, for a case that the lab cannot produce. */
export function captured(name: string, edit: (output: string) => string = (output) => output): Captured {
  const text = readFileSync(path.join(import.meta.dirname, '../../fixtures/triage', `${name}.json`), 'utf8');
  return JSON.parse(text, (key, value) => (key === 'output' ? edit(value) : value));
}
