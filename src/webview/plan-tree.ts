// The plan's tree by mouse and keyboard, as the ARIA tree pattern has it.
import type { Intent } from '../view/intents';
import { closestTo, isSelecting } from './dom';
import type { Screen } from './screen';

const ROW = '[role="treeitem"]';
const PAGE_ROWS = 15;

export function enablePlanTrees(screen: Screen, send: (intent: Intent) => void): void {
  const fold = (row: HTMLElement, expanded: boolean): void => screen.setOpen([`${row.id}.branch`], expanded);

  const select = (row: HTMLElement): void => {
    const selected = row.ariaSelected !== 'true';
    screen.setOpen([row.id], selected);
    if (selected && row.dataset.reveal) send(JSON.parse(row.dataset.reveal) as Intent);
  };

  screen.root.addEventListener('focusin', (event) => {
    const row = closestTo(event, ROW);
    const tree = row?.parentElement;
    if (!row || !tree) return;
    screen.memory.cursors[tree.id] = Number(row.dataset.node);
    tree.querySelector(`${ROW}[tabindex="0"]`)?.setAttribute('tabindex', '-1');
    row.tabIndex = 0;
  });

  screen.root.addEventListener('click', (event) => {
    const row = closestTo(event, `${ROW} > .node`)?.parentElement;
    if (!row || isSelecting(event, row)) return;
    if (row.ariaExpanded && closestTo(event, '.twisty')) fold(row, row.ariaExpanded === 'false');
    else select(row);
  });

  screen.root.addEventListener('keydown', (event) => {
    const row = closestTo(event, ROW);
    if (!row || row !== event.target || event.ctrlKey || event.metaKey || event.altKey) return;
    const rows = [...(row.parentElement?.querySelectorAll<HTMLElement>(ROW) ?? [])];
    const move = (by: number): void =>
      rows[Math.max(0, Math.min(rows.length - 1, rows.indexOf(row) + by))]?.focus();
    const toParent = (): void => rows.find(({ dataset }) => dataset.node === row.dataset.parent)?.focus();
    const actions: Record<string, () => void> = {
      ArrowDown: () => move(1),
      ArrowUp: () => move(-1),
      PageDown: () => move(PAGE_ROWS),
      PageUp: () => move(-PAGE_ROWS),
      Home: () => move(-Infinity),
      End: () => move(Infinity),
      ArrowRight: () => (row.ariaExpanded === 'false' ? fold(row, true) : move(row.ariaExpanded ? 1 : 0)),
      ArrowLeft: () => (row.ariaExpanded === 'true' ? fold(row, false) : toParent()),
      Enter: () => select(row),
      ' ': () => select(row),
    };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
