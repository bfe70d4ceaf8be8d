import { type Html, html } from '../html';

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5';

/** Strokes on a 16 by 16 grid. Each state has its own shape, so colour is never the only sign. */
const PATHS = {
  error: `${RING}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`,
  warning: 'M8 2L1.5 13.5h13zM8 6.3v3.4M8 11.6v.01',
  info: `${RING}M8 7.4v3.6M8 5.1v.01`,
  clear: `${RING}M5.2 8.2l2 2l3.6-4.2`,
  unknown: `${RING}M6.3 6.4a1.75 1.75 0 1 1 2.4 1.7c-.5.2-.7.6-.7 1.1M8 11.3v.01`,
  unfinished: `${RING}M8 4.8V8l2.2 1.4`,
  pending: RING,
  running: 'M8 1.75a6.25 6.25 0 1 1-6.25 6.25',
  done: 'M3 8.5l3.2 3.2L13 4.5',
  skipped: `${RING}M5.5 8h5`,
  stopped: `${RING}M3.7 12.3l8.6-8.6`,
  copy: 'M5.5 5.5h8v8h-8zM2.5 10.5v-8h8',
  chevron: 'M6 3.5L10.5 8L6 12.5',
  recording: `${RING}M6.6 5.5L10.5 8l-3.9 2.5z`,
};

export type IconName = keyof typeof PATHS;

/** Without a label it is decoration. */
export function icon(name: IconName, label?: string): Html {
  const role = label ? html`role="img" aria-label="${label}"` : html`aria-hidden="true"`;
  return html`<svg class="icon ${name}" viewBox="0 0 16 16" ${role}><path d="${PATHS[name]}" /></svg>`;
}
