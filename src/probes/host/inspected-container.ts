// A container of Docker's or Podman's: how its limits were set, and whether its data would outlive it.
import * as z from 'zod';
import type { ExecPrefix } from '../../parsers/exec-prefix';
import type { Evidence } from '../../record/investigation';
import { Script, sh } from '../../target/quote';
import type { Context } from '../probe';
import { fieldsOf, keepFields, mountHolding } from './inspection';

const NAME = 'container';

const inspected = z.object({
  Name: z.string(),
  HostConfig: z.object({ AutoRemove: z.boolean(), CpuQuota: z.number(), NanoCpus: z.number() }),
  Mounts: z.array(z.object({ Type: z.string(), Destination: z.string() })),
});

export interface Container {
  name: string;
  /** It is deleted when it stops, with its anonymous volumes. */
  autoRemove: boolean;
  /** Started with `--cpu-quota`, after which Docker refuses `--cpus`. */
  setsCpuQuota: boolean;
  dataOnVolume?: boolean;
}

export async function keepContainer(context: Context, { command, name }: ExecPrefix): Promise<void> {
  const script = sh`${new Script(command)} container inspect --format '{{json .}}' ${new Script(name)}`;
  await keepFields(context, NAME, script, inspected);
}

export function containerOf(evidence: readonly Evidence[], dataFolder?: string): Container | undefined {
  const fields = fieldsOf(evidence, NAME, inspected);
  if (!fields) return undefined;
  const { Name, HostConfig, Mounts } = fields;
  const mount = mountHolding(dataFolder ?? '', Mounts, ({ Destination }) => Destination);
  return {
    name: Name.replace(/^\//, ''),
    autoRemove: HostConfig.AutoRemove,
    setsCpuQuota: HostConfig.CpuQuota > 0 && HostConfig.NanoCpus === 0,
    dataOnVolume: dataFolder ? mount?.Type === 'volume' || mount?.Type === 'bind' : undefined,
  };
}
