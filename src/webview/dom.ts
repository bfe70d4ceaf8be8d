/** A part that the renderer always writes. */
export function partOf<Part extends HTMLElement = HTMLElement>(parent: ParentNode, selector: string): Part {
  const part = parent.querySelector<Part>(selector);
  if (!part) throw new Error(`The page has no ${selector}.`);
  return part;
}

export function closestTo({ target }: Event, selector: string): HTMLElement | null {
  return target instanceof Element ? target.closest<HTMLElement>(selector) : null;
}

/** Whether a click ended a drag across text, which is no request to toggle anything. */
export function isSelecting(event: MouseEvent, within: Element): boolean {
  const selection = getSelection();
  return event.detail === 1 && !!selection && !selection.isCollapsed && within.contains(selection.anchorNode);
}
