// `advice: STEP` stands for one rule for each kind of advice that the step's probe gives.
import type { AdviceKind } from '../probes/probe';
import type { Rule } from './playbook';
import { qualified } from './step-facts';

export function adviceRule(kind: AdviceKind, step: string): Rule {
  const name = qualified(step, kind.fact);
  return {
    id: kind.id,
    title: kind.title,
    advice: { kind, step },
    when: {
      facts: [name],
      evaluate({ [name]: given }) {
        return Array.isArray(given) ? given.length > 0 : undefined;
      },
    },
    severity: 'warning',
    explains: [],
    headlines: [],
    message: [],
    ruledOut: [{ text: { facts: [], evaluate: () => kind.ruledOut } }],
    remedies: [],
  };
}
