// Shows what a term means while it is hovered or focused.
import { closestTo } from './dom';

const MARGIN = 8;

export function enableGlossary(): void {
  const tip = document.body.appendChild(document.createElement('div'));
  Object.assign(tip, { className: 'tip', role: 'tooltip', hidden: true });

  const follow = (event: Event): void => {
    // The tip stays while the pointer is on it, so that it can be read with a magnifier, or copied.
    if (event.target === tip) return;
    const term = closestTo(event, '.term');
    tip.hidden = !term;
    if (!term) return;
    tip.textContent = term.getAttribute('aria-description');
    tip.style.left = '0';
    const { left, top, bottom } = term.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    const fitsBelow = bottom + tip.offsetHeight + MARGIN < clientHeight;
    tip.style.left = `${Math.max(MARGIN, Math.min(left, clientWidth - tip.offsetWidth - MARGIN))}px`;
    tip.style.top = `${scrollY + (fitsBelow ? bottom : top - tip.offsetHeight)}px`;
  };

  document.addEventListener('mouseover', follow);
  document.addEventListener('focusin', follow);
  document.addEventListener('focusout', () => (tip.hidden = true));
  document.addEventListener('keydown', ({ key }) => (tip.hidden ||= key === 'Escape'));
}
