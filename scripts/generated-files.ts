// The files that are made from the playbooks and probes, so that they cannot drift from them.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import * as z from 'zod';
import { nameSubjects } from '../src/engine/step';
import { factTypeOf } from '../src/playbook/compile';
import { builtInPlaybooks } from '../src/playbook/load';
import type { Playbook, Rule } from '../src/playbook/playbook';
import { playbookSchema } from '../src/playbook/schema';
import type { Probe } from '../src/probes/probe';
import { PROBES } from '../src/probes/registry';
import { IMPACT_WORDS } from '../src/view/wording';

const TYPE_NAMES = { double: 'number', string: 'string', bool: 'boolean', 'list<string>': 'list' };
const NOTICE = '<!-- Made by `npm run generate`. Edit the playbooks and probes instead. -->';

function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replace(/\|/g, '\\|').replace(/\s+/g, ' ')).join(' | ')} |`;
  return [head, head.map(() => '---'), ...rows].map(line).join('\n');
}

/** A loaded rule no longer has the text of its conditions, so they are read from the file. */
function thresholdRows({ file, rules }: Playbook): string[][] {
  const written: { id?: string; when: string; mattersWhen?: string }[] =
    parse(readFileSync(file, 'utf8')).rules ?? [];
  return rules.flatMap(({ id, severity }) => {
    const { when, mattersWhen } = written.find((rule) => rule.id === id) ?? {};
    const warns =
      severity === 'info' ? 'Never' : mattersWhen ? `\`${mattersWhen.trim()}\`` : 'Whenever found';
    return when ? [[`\`${id}\``, `\`${when.trim()}\``, warns]] : [];
  });
}

function findingsIn(playbook: Playbook): string[] {
  const rows = thresholdRows(playbook);
  const name = ({ id, home }: Rule): string => `[\`${id}\`](#${home})`;
  const advice = playbook.rules.filter((rule) => rule.advice).map(({ id }) => `\`${id}\``);
  const borrowed = playbook.rules.filter((rule) => rule.home && !rule.advice).map(name);
  return [
    rows.length > 0 ? table(['Finding', 'Found when', 'Warns'], rows) : '',
    borrowed.length > 0 ? `From other playbooks: ${borrowed.join(', ')}.` : '',
    advice.length > 0 ? `[Advice](advice.md): ${advice.join(', ')}.` : '',
  ].filter(Boolean);
}

function playbookSection(playbook: Playbook): string {
  const { id, title, summary, subjects, steps } = playbook;
  const rows = steps.map(({ question, probe }) => [
    question,
    `[${probe.id}](probes.md#${probe.id})`,
    probe.needs,
    IMPACT_WORDS[probe.impact].label,
  ]);
  return [
    `## ${id}`,
    `**${title.endsWith('?') ? title : `${title}.`}** ${summary} It investigates ${nameSubjects(subjects)}.`,
    table(['Step', 'Runs', 'Needs', 'Impact'], rows),
    ...findingsIn(playbook),
  ].join('\n\n');
}

function probeSection(probe: Probe): string {
  const options = probe.options instanceof z.ZodObject ? Object.entries<z.ZodType>(probe.options.shape) : [];
  const facts = Object.entries<z.ZodType>(probe.facts.shape);
  return [
    `## ${probe.id}`,
    `${IMPACT_WORDS[probe.impact].label}. Takes ${nameSubjects(probe.subjects)}. Needs: ${probe.needs}.`,
    `\`\`\`text\n${probe.runs}\n\`\`\``,
    options.length > 0 &&
      table(
        ['Option', 'Meaning'],
        options.map(([name, { description = '' }]) => [`\`${name}\``, description]),
      ),
    facts.length > 0 &&
      table(
        ['Fact', 'Type', 'Meaning'],
        facts.map(([name, schema]) => [
          `\`${name}\``,
          TYPE_NAMES[factTypeOf(schema)],
          schema.description ?? '',
        ]),
      ),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function jsonSchemaOf(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  return z.toJSONSchema(schema, { target: 'draft-7', io: 'input' });
}

/** The playbook's schema, with each probe's name and options filled in for completion. */
function schemaForEditors(): object {
  const schema = jsonSchemaOf(playbookSchema);
  const { items: step } = schema.properties?.steps as {
    items: { properties: { probe: object }; allOf?: object[] };
  };
  step.properties.probe = { ...step.properties.probe, enum: [...PROBES.keys()] };
  step.allOf = [...PROBES.values()].flatMap(({ id, options }) =>
    options
      ? [
          {
            if: { properties: { probe: { const: id } } },
            then: { properties: { with: { ...jsonSchemaOf(options), $schema: undefined } } },
          },
        ]
      : [],
  );
  return { title: 'pgplumb playbook', ...schema };
}

function page(title: string, introduction: string, sections: string[]): string {
  return `${[NOTICE, `# ${title}`, introduction, ...sections].join('\n\n')}\n`;
}

export async function generatedFiles(): Promise<Record<string, string>> {
  const probes = [...PROBES.values()].sort((a, b) => a.id.localeCompare(b.id));
  return {
    'playbooks/playbook.schema.json': `${JSON.stringify(schemaForEditors(), null, 2)}\n`,
    'docs/playbooks.md': page(
      'Playbooks',
      'A step whose needs are not met is marked unavailable, and the others still run. Steps that attach ask first.\nA finding that is found but does not warn is a note. [Probes and facts](probes.md) explains the names in its conditions.',
      (await builtInPlaybooks()).map(playbookSection),
    ),
    'docs/probes.md': page(
      'Probes and facts',
      'What each probe runs, and the facts that [your own playbooks](writing-playbooks.md) and scripts can use. A fact that was not measured is absent.',
      probes.map(probeSection),
    ),
  };
}
