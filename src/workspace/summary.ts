// What the side bar and the annotations keep of a record: small enough to hold for thousands.
import type { Finding, Investigation } from '../record/investigation';
import type { Plan, Span } from '../record/plan';
import { isProblem, verdictOf, type Verdict } from '../record/verdict';
import { describeSubject } from '../view/wording';

/** Percent of the plan below which a node is not worth a mark in the file. */
const COSTLY_SHARE = 10;

export interface CostlyNode {
  node: number;
  label: string;
  share: number;
  /** What the share is of. */
  basis: 'time' | 'estimated cost';
  span?: Span;
}

export interface Summary extends Pick<Investigation, 'playbook' | 'subject' | 'startedAt' | 'status'> {
  targetName?: string;
  verdict: Verdict;
  problems: (Finding & { span?: Span })[];
  /** The largest share first. */
  costlyNodes: CostlyNode[];
  /** The statement's own time, by the wall clock or else by its plan. */
  executionMs?: number;
}

function costlyNodes(plan: Plan): CostlyNode[] {
  const basis = plan.basis === 'cost' ? ('estimated cost' as const) : ('time' as const);
  return plan.nodes
    .map(({ label, span, share, correctedShare }, node) => {
      return { node, label, span, basis, share: correctedShare ?? share ?? 0 };
    })
    .filter(({ share }) => share >= COSTLY_SHARE)
    .sort((a, b) => b.share - a.share);
}

export function isUnfinished({ status }: Pick<Investigation, 'status'>): boolean {
  return status === 'running' || status === 'paused';
}

export function summarize(record: Investigation): Summary {
  const { playbook, subject, startedAt, status } = record;
  const plan = record.steps.findLast((step) => step.plan)?.plan;
  const wallMs = record.steps.map(({ facts }) => facts.wallMs).find((ms) => typeof ms === 'number');
  const spanOf = ({ node }: Finding): Span | undefined =>
    node === undefined ? undefined : plan?.nodes[node]?.span;
  return {
    playbook,
    subject,
    startedAt,
    status,
    targetName: record.target?.name,
    verdict: verdictOf(record),
    problems: record.findings.filter(isProblem).map((finding) => ({ ...finding, span: spanOf(finding) })),
    costlyNodes: plan ? costlyNodes(plan) : [],
    executionMs: wallMs ?? plan?.correction?.executionMs ?? plan?.executionMs,
  };
}

/** "triage on staging, 25 Dec 2026, 09:41", in the reader's own locale. */
export function provenance({ playbook, targetName, startedAt }: Summary): string {
  const time = new Date(startedAt).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  return `${playbook.id}${targetName ? ` on ${targetName}` : ''}, ${time}`;
}

/** "report.sql:12 SELECT count(*) ...", since a line number alone says little once the file has changed. */
export function subjectLine({ subject }: Summary): string {
  if (subject.kind !== 'statement') return describeSubject(subject);
  return subject.source ? `${describeSubject(subject)} ${subject.sql}` : subject.sql;
}

/** The time of day for today's, else the day. */
export function shortTime(isoTime: string): string {
  const time = new Date(isoTime);
  return time.toDateString() === new Date().toDateString()
    ? time.toLocaleTimeString(undefined, { timeStyle: 'short' })
    : time.toLocaleDateString(undefined, { month: 'short', day: 'numeric' });
}
