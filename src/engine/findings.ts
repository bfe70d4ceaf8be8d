// Turns facts into findings. What was not measured is unknown, and says why.
import { messageOf } from '../errors';
import type { Playbook, Rule, Sentence } from '../playbook/playbook';
import type { Facts, Finding, Remedy } from '../record/investigation';
import type { Subject } from '../record/subject';
import { rank } from './rank';

/** For each fact that is absent, the reason. */
export type Gaps = ReadonlyMap<string, string>;

function say({ when, text }: Sentence, facts: Facts): string | undefined {
  return when && !when.evaluate(facts) ? undefined : text.evaluate(facts);
}

function compose(sentences: Sentence[], facts: Facts): string {
  return sentences.flatMap((sentence) => say(sentence, facts) ?? []).join(' ');
}

function remediesOf(rule: Rule, facts: Facts): Remedy[] {
  return rule.remedies.flatMap((remedy) => {
    const text = say(remedy, facts);
    return text === undefined ? [] : [{ label: remedy.label, text, code: remedy.code?.evaluate(facts) }];
  });
}

function stepsBehind(rule: Rule, playbook: Playbook, found: boolean): string[] {
  const facts = [...rule.when.facts, ...(found ? rule.message.flatMap(({ text }) => text.facts) : [])];
  return [
    ...new Set(facts.flatMap((fact) => playbook.steps.find((step) => step.facts.includes(fact))?.id ?? [])),
  ];
}

function whyUnknown(rule: Rule, gaps: Gaps): string {
  const reason = rule.when.facts.map((fact) => gaps.get(fact)).find(Boolean);
  return (
    reason ?? (rule.home ? `The playbook \`${rule.home}\` measures it.` : 'Its facts were not measured.')
  );
}

function judge(rule: Rule, playbook: Playbook, facts: Facts, gaps: Gaps): Finding {
  const unknown: Finding = {
    id: rule.id,
    title: rule.title,
    verdict: 'unknown',
    severity: 'info',
    headline: `${rule.title}: unknown`,
    message: whyUnknown(rule, gaps),
    remedies: [],
    steps: stepsBehind(rule, playbook, false),
    playbook: rule.deeper ?? rule.home,
  };
  try {
    const holds = rule.when.evaluate(facts);
    if (holds === undefined) return unknown;
    if (!holds) {
      const message = compose(rule.ruledOut, facts) || 'Measured, and not found.';
      return { ...unknown, verdict: 'ruled-out', headline: `${rule.title}: ruled out`, message };
    }
    const matters = !rule.mattersWhen || rule.mattersWhen.evaluate(facts);
    const headline = rule.headlines.map((candidate) => candidate.evaluate(facts)).find(Boolean) ?? rule.title;
    return {
      ...unknown,
      verdict: 'found',
      severity: matters ? rule.severity : 'info',
      headline,
      message: compose(rule.message, facts) || headline,
      costMs: rule.costMs?.evaluate(facts),
      node: rule.node?.evaluate(facts),
      remedies: remediesOf(rule, facts),
      steps: stepsBehind(rule, playbook, true),
    };
  } catch (error) {
    return { ...unknown, message: `The rule could not be evaluated. ${messageOf(error)}` };
  }
}

/** A cause that cannot apply to this kind of subject, such as JIT to a host, is not unknown: it is left out. */
function applies(rule: Rule, { steps }: Playbook, subject: Subject): boolean {
  const possible = steps.flatMap(({ facts, probe }) =>
    facts
      .filter((fact) => rule.when.facts.includes(fact))
      .map((fact) => (probe.factSubjects?.[fact] ?? probe.subjects).includes(subject.kind)),
  );
  return possible.length === 0 || possible.includes(true);
}

export function findingsOf(
  playbook: Playbook,
  subject: Subject,
  facts: Facts,
  gaps: Gaps = new Map(),
): Finding[] {
  const findings = playbook.rules
    .filter((rule) => applies(rule, playbook, subject))
    .map((rule) => judge(rule, playbook, facts, gaps));
  return rank(findings, playbook.rules);
}
