// A saved container or pod that names no context keeps the first in which it was reached. This is kept
// outside the settings, which a team may share while each member names their contexts differently.
import type { EngineContext, TargetConfig } from '../target/config';

export type Pins = Partial<Record<string, EngineContext>>;

function keyOf({ name, ssh, docker, kubectl, context }: TargetConfig): string {
  return JSON.stringify([name, ssh, docker, kubectl, context]);
}

export function pinned(target: TargetConfig, pins: Pins): TargetConfig {
  return { ...pins[keyOf(target)], ...target };
}

/** Undefined when the target already says all that the run found. */
export function withPin(pins: Pins, target: TargetConfig, reached: EngineContext = {}): Pins | undefined {
  const { context, namespace } = reached;
  const known = pinned(target, pins);
  if (!context || (known.context && (known.namespace || !namespace))) return undefined;
  return { ...pins, [keyOf(target)]: { context, namespace } };
}
