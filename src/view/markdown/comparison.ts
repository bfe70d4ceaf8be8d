// A comparison for a ticket or a pull request.
import type { Comparison, FactChange, FindingChange, Side } from '../../record/compare';
import {
  byQuestion,
  CHANGE_WORDS,
  comparisonHeadline,
  describeFact,
  describeOutcome,
} from '../comparison-wording';
import { printableCopy } from '../../printable';
import { stackLines } from '../text/blocks';
import { flameLines, planLines, slightChanges } from '../text/comparison';
import { describeContext, joined, RECORDING } from '../wording';
import { chart } from './chart';
import { inline, list, type Parts, table } from './syntax';

function sideItem(name: string, side: Side): string {
  const context = joined([side.headline, side.playbook, describeContext(side), side.recording && RECORDING]);
  return `**${name}**: ${inline(context)}`;
}

function findingItem({ change, title, before, after }: FindingChange): string {
  return `**${CHANGE_WORDS[change]}**: ${inline(`${title}: ${describeOutcome(before)}`)} → ${inline(describeOutcome(after))}`;
}

function factParts(facts: FactChange[]): Parts {
  const columns = ['Fact', 'Before', 'After', 'Change'].map((label) => ({ label, right: false }));
  const tables = byQuestion(facts.filter(({ slight }) => !slight)).flatMap(([question, changes]) => [
    `### ${inline(question)}`,
    table(
      columns,
      changes.map(describeFact).map(({ label, before, after, factor }) => [label, before, after, factor]),
    ),
  ]);
  return [...tables, slightChanges(facts)];
}

export function renderComparisonMarkdown(original: Comparison): string {
  const { before, after, cautions, findings, facts, breakdowns, plan, flames } = printableCopy(original);
  const parts: Parts = [
    `# ${comparisonHeadline(findings)}`,
    list([sideItem('Before', before), sideItem('After', after)]),
    ...cautions.map((caution) => `> ${inline(caution)}`),
    findings.length > 0 && '## Verdicts',
    list(findings.map(findingItem)),
    ...breakdowns.flatMap((pair) => [
      `## Before: ${inline(pair.before.title)}`,
      chart((terminal) => stackLines(terminal, pair.before)),
      `## After: ${inline(pair.after.title)}`,
      chart((terminal) => stackLines(terminal, pair.after)),
    ]),
    '## Facts that changed',
    ...factParts(facts),
    ...(plan ? ['## Plan', chart((terminal) => planLines(terminal, plan))] : []),
    ...flames.flatMap((flame) => [
      `## ${inline(flame.title)}`,
      chart((terminal) => flameLines(terminal, flame)),
    ]),
  ];
  return `${joined(parts, '\n\n')}\n`;
}
