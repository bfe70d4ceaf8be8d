// The setting or command that meets each of the core's needs. Consent is asked for in a dialog, and needs no hint.
import { asksFor, type Hints, type Need } from '../record/needs';

const inSettings = (keys: string): string => `${keys} in the setting \`pgplumb.targets\``;

const TARGET_HINTS: Hints = {
  shell: inSettings('`ssh`, `local`, `docker` or `kubectl`'),
  database: inSettings('`db`'),
  container: inSettings('`docker`, `kubectl` or `exec`'),
  containerHost: inSettings('`ssh`'),
  time: inSettings('`statementTimeoutSeconds`'),
};

export const EDITOR_HINTS: Hints = {
  ...TARGET_HINTS,
  values: 'with "Change Parameter Values…"',
  writes: 'with "Run Again and Compare", which asks first',
};

export function asksToEditTarget(message: string): boolean {
  return (Object.keys(TARGET_HINTS) as Need[]).some((need) => asksFor(message, need));
}
