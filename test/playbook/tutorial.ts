// The tutorial of docs/writing-playbooks.md, taken from the page itself.
import { readFileSync } from 'node:fs';
import { installedFile } from '../../src/installation';

const page = readFileSync(installedFile('docs', 'writing-playbooks.md'), 'utf8');
const blocks = (language: string) =>
  [...page.matchAll(new RegExp(`^( *)\`\`\`${language}\n([^]*?)^\\1\`\`\``, 'gm'))].map(([, indent, body]) =>
    body!.replace(new RegExp(`^${indent}`, 'gm'), ''),
  );

export const TUTORIAL = {
  file: /Save this as `(.+?)`/.exec(page)![1]!,
  yaml: blocks('yaml')[0]!,
  /** Each command's arguments, after `pgplumb`. */
  commands: blocks('sh').map((line) =>
    [...line.matchAll(/'([^']*)'|\S+/g)].map(([word, quoted]) => quoted ?? word).slice(1),
  ),
};
