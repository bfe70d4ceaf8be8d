// Takes the reader to a step, a finding or a plan node, opening whatever hides it.
import type { Investigation } from '../record/investigation';
import { verdictOf } from '../record/verdict';
import { VERDICT_ID } from '../view/page/findings';
import { idOf, nodeIdOf, type PageLocation } from '../view/page/page';
import { ancestorsOf } from '../view/plan-rows';
import type { Screen } from './screen';

/** The sections to open, outermost first. The last is the place itself. */
function routeTo(record: Investigation, place: PageLocation): string[] {
  if ('node' in place) {
    const step = record.steps.findLast(({ id, plan }) => plan && id === (place.step ?? id));
    if (!step?.plan) return [];
    const branches = ancestorsOf(step.plan, place.node).map((index) => `${nodeIdOf(step.id, index)}.branch`);
    return [idOf('step', step.id), ...branches, nodeIdOf(step.id, place.node)];
  }
  if ('step' in place) return [idOf('step', place.step)];
  const finding = record.findings.find(({ id }) => id === place.finding);
  if (!finding || finding === verdictOf(record).finding) return [VERDICT_ID];
  return [finding.verdict, idOf('finding', finding.id)];
}

export function jumpTo(id: string): void {
  const element = document.getElementById(id);
  if (!element) return;
  element.scrollIntoView({ block: element.role === 'treeitem' || id === VERDICT_ID ? 'center' : 'start' });
  (element.querySelector<HTMLElement>(':scope > summary') ?? element).focus({ preventScroll: true });
}

export function reveal(screen: Screen, record: Investigation, place: PageLocation): void {
  const route = routeTo(record, place);
  screen.setOpen(route, true);
  jumpTo(route.at(-1) ?? VERDICT_ID);
}
