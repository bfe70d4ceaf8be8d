// What Docker, Podman or Kubernetes says of the database's container.
import type * as z from 'zod';
import type { Evidence } from '../../record/investigation';
import type { Script } from '../../target/quote';
import { commandEvidence, findEvidence, ifAvailable } from '../../sampling/evidence';
import type { Context } from '../probe';

function readJson<Shape>(text: string | undefined, schema: z.ZodType<Shape>): Shape | undefined {
  try {
    return schema.parse(JSON.parse(text ?? ''));
  } catch {
    // A refusal, or a version with other fields: the remedy then names no figure from it.
    return undefined;
  }
}

/** Keeps only what `select` makes of the answer: the whole holds the container's passwords. */
export async function keepAnswer(
  context: Context,
  name: string,
  script: Script,
  select: (output: string) => string,
): Promise<string> {
  const result = await ifAvailable(async () => context.target.entry?.outside()?.run({ script }));
  if (!result) return '';
  const output = select(result.output);
  context.keep(commandEvidence(name, { ...result, output, command: `${result.command} # some fields` }));
  return output;
}

/** Keeps the fields that the schema names. */
export async function keepFields<Shape>(
  context: Context,
  name: string,
  script: Script,
  schema: z.ZodType<Shape>,
): Promise<Shape | undefined> {
  const select = (output: string): string => {
    const fields = readJson(output, schema);
    return fields === undefined ? '' : JSON.stringify(fields);
  };
  return readJson(await keepAnswer(context, name, script, select), schema);
}

export function fieldsOf<Shape>(
  evidence: readonly Evidence[],
  name: string,
  schema: z.ZodType<Shape>,
): Shape | undefined {
  return readJson(findEvidence(evidence, name)?.output, schema);
}

/** Of the mounts above a folder, the innermost. */
export function mountHolding<Mount>(
  folder: string,
  mounts: readonly Mount[],
  pathOf: (mount: Mount) => string,
): Mount | undefined {
  return mounts
    .filter((mount) => `${folder}/`.startsWith(pathOf(mount).replace(/\/?$/, '/')))
    .sort((a, b) => pathOf(b).length - pathOf(a).length)[0];
}
