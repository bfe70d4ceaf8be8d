// A playbook's own /proc or /sys file: its value, or the values of named lines, become facts.
import path from 'node:path';
import * as z from 'zod';
import { Unavailable } from '../../errors';
import { insideContainer } from '../host/container';
import { hostFilesOf, keepHostFiles } from '../../sampling/host-files';
import { defineProbe } from '../probe';
import {
  atLeastOne,
  factName,
  factType,
  figuresOf,
  mapValues,
  readFact,
  schemaOf,
  type FactType,
} from './named-facts';

/** These lead out of /proc, hold secrets, never end, or consume what they read. */
const FORBIDDEN =
  /^\/proc\/(?:.*\/)?(?:root|cwd|exe|fd|map_files|environ|cmdline|mem|pagemap|kcore|kmsg|kpage\w+)(?:\/|$)|^\/sys\/(?:kernel\/(?:debug|tracing)|firmware)\//;

const hostPath = z
  .string()
  .regex(/^\/(?:proc|sys)\/[^\s:]+$/, 'Give a file under /proc or /sys')
  .refine(
    (file) => path.posix.normalize(file) === file && !FORBIDDEN.test(file),
    'A playbook may not read that file',
  );

const source = z.union([factType, z.strictObject({ type: factType, key: z.string().min(1) })]);

function typeOf(from: z.infer<typeof source>): FactType {
  return typeof from === 'string' ? from : from.type;
}

/** The rest of the line that starts with the key, as in `Dirty: 12 kB` or `nr_throttled 3`. */
function valueOfKey(content: string, key: string): string | undefined {
  const line = content
    .split('\n')
    .find((text) => text.startsWith(key) && /^[\s:=]/.test(text.slice(key.length)));
  return line?.slice(key.length).replace(/^[\s:=]+/, '');
}

export const hostFile = defineProbe({
  id: 'file',
  impact: 'reads',
  needs: 'A shell, or a superuser',
  runs: "cat, on the step's own file under /proc or /sys",
  subjects: ['statement', 'backend', 'process', 'host'],
  pace: 'anytime',
  options: z.strictObject({
    path: hostPath.describe('A file under /proc or /sys'),
    facts: z
      .record(factName, source)
      .refine(atLeastOne, 'Name at least one fact')
      .describe('For each fact a type, to read the whole file; or a type and the key that starts its line'),
  }),
  facts: z.looseObject({}),
  factsFor: ({ facts }) => schemaOf(mapValues(facts, typeOf)),

  collect: (context) => keepHostFiles(insideContainer(context), 'file', [context.options.path]),

  interpret(evidence, { options }) {
    const content = hostFilesOf(evidence, 'file').get(options.path);
    if (content === undefined)
      throw new Unavailable(`\`${options.path}\` is missing, empty or not readable on this host.`);
    const facts = mapValues(options.facts, (from) => {
      const text = typeof from === 'string' ? content : valueOfKey(content, from.key);
      // A number may be followed by its unit, or by more numbers.
      return readFact(typeOf(from) === 'number' ? text?.trim().split(/\s/)[0] : text, typeOf(from));
    });
    const unmeasured = mapValues(
      options.facts,
      (from, name) => `\`${options.path}\` holds no ${typeOf(from)} for ${name}.`,
    );
    return { facts, unmeasured, blocks: figuresOf(facts) };
  },
});
