// What may be typed at a place in a playbook. Half-typed YAML does not parse, so the place is read from indentation.
import { parseDocument } from 'yaml';
import * as z from 'zod';
import { builtInPlaybooks } from '../playbook/load';
import { playbookSchema } from '../playbook/schema';
import { PROBES } from '../probes/registry';

export interface Suggestion {
  kind: 'key' | 'value' | 'fact';
  text: string;
  description?: string;
}

interface Schema {
  description?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  enum?: unknown[];
}

const EXPRESSION_KEYS = ['when', 'mattersWhen', 'costMs', 'node'];
const LINE = /^(\s*(?:-\s+)*)(?:([\w-]+):(?:\s|$))?/;

function schemaOf(type: z.ZodType | undefined): Schema {
  return type ? (z.toJSONSchema(type, { io: 'input', unrepresentable: 'any' }) as Schema) : {};
}

/** A schema's alternatives, looking through lists. */
function formsOf(schema: Schema): Schema[] {
  return [schema, ...[schema.items ?? [], schema.anyOf ?? []].flat().flatMap(formsOf)];
}

function formsAt(root: Schema, keys: string[]): Schema[] {
  const childOf = ({ properties, additionalProperties: other }: Schema, key: string): Schema[] => {
    const child = properties?.[key] ?? other;
    return typeof child === 'object' ? formsOf(child) : [];
  };
  return keys.reduce((forms, key) => forms.flatMap((form) => childOf(form, key)), formsOf(root));
}

/** The keys that enclose the last line, outermost first. */
function enclosingKeys(lines: string[]): string[] {
  let column = LINE.exec(lines.at(-1) ?? '')?.[1]?.length ?? 0;
  const keys: string[] = [];
  for (const line of lines.slice(0, -1).reverse()) {
    const [, indent = '', key] = LINE.exec(line) ?? [];
    if (!key || indent.length >= column) continue;
    keys.unshift(key);
    column = indent.length;
  }
  return keys;
}

function factsOf(textWithoutLine: string): Suggestion[] {
  const written = z.array(
    z.object({ probe: z.string(), with: z.unknown().optional() }).optional().catch(undefined),
  );
  const document = parseDocument(textWithoutLine);
  const steps =
    document.errors.length === 0
      ? written.safeParse((document.toJS() as { steps?: unknown })?.steps)
      : undefined;
  const named = [...textWithoutLine.matchAll(/\bprobe:\s*([\w-]+)/g)].map(([, probe = '']) => ({
    probe,
    with: {},
  }));
  return (steps?.data ?? named).flatMap((step) => {
    const probe = PROBES.get(step?.probe ?? '');
    const options = probe?.options?.safeParse(step?.with ?? {});
    const facts = (options?.success && probe?.factsFor?.(options.data)) || probe?.facts;
    return Object.entries<z.ZodType>(facts?.shape ?? {}).map(([text, { description }]): Suggestion => {
      return { kind: 'fact', text, description };
    });
  });
}

async function borrowableRules(): Promise<Suggestion[]> {
  return (await builtInPlaybooks()).flatMap(({ id, rules }) =>
    rules
      .filter(({ home }) => !home)
      .map((rule): Suggestion => ({ kind: 'value', text: `${id}/${rule.id}`, description: rule.title })),
  );
}

/** Below a step's `with:`, the schema is that of the step's probe. */
function formsFor(keys: string[], before: string): Schema[] {
  if (keys[0] !== 'steps' || keys[1] !== 'with') return formsAt(schemaOf(playbookSchema), keys);
  const id = [...before.matchAll(/\bprobe:\s*([\w-]+)/g)].at(-1)?.[1] ?? '';
  return formsAt(schemaOf(PROBES.get(id)?.options), keys.slice(2));
}

export async function suggestionsAt(text: string, offset: number): Promise<Suggestion[]> {
  const before = text.slice(0, offset);
  const lines = before.split(/\r?\n/);
  const line = lines.at(-1) ?? '';
  const key = LINE.exec(line)?.[2];
  const keys = [...enclosingKeys(lines), ...(key ? [key] : [])];
  if (/^\s*#/.test(line)) return [];
  if (/\$\{[^}]*$/.test(line) || EXPRESSION_KEYS.includes(keys.at(-1) ?? '')) {
    return factsOf(before.slice(0, before.length - line.length) + text.slice(offset).replace(/^.*/, ''));
  }
  if (keys.join() === 'steps,probe') {
    return [...PROBES.values()].map(({ id, runs }) => ({ kind: 'value', text: id, description: runs }));
  }
  if (keys.join() === 'rules,use') return borrowableRules();

  const forms = formsFor(keys, before);
  const values = forms
    .flatMap((form) => form.enum ?? [])
    .map((value): Suggestion => ({ kind: 'value', text: String(value) }));
  if (key) return values;
  const properties = new Map(forms.flatMap((form) => Object.entries(form.properties ?? {})));
  return [
    ...values,
    ...[...properties].map(([text, { description }]): Suggestion => ({ kind: 'key', text, description })),
  ];
}
