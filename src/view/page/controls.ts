// The small parts that every section is built from.
import type { Detail } from '../../record/plan';
import { Html, html } from '../html';
import type { CopyIntent, Intent } from '../intents';
import { icon, type IconName } from './icons';
import type { Page, PageLocation } from './page';

interface ButtonOptions {
  id: string;
  primary?: boolean;
  /** Dimmed and deaf, but not disabled, which would throw a keyboard user's focus away. */
  waiting?: boolean;
}

/** Only the panel has something to press for. */
export function button(label: string, intent: Intent, { id, primary, waiting = false }: ButtonOptions): Html {
  return html`<vscode-button
    id="${id}"
    appearance="${primary ? 'primary' : 'secondary'}"
    aria-disabled="${String(waiting)}"
    data-intent="${JSON.stringify(intent)}"
    >${label}</vscode-button
  >`;
}

export function linkButton(label: string, intent: Intent): Html {
  return html`<button class="link" data-intent="${JSON.stringify(intent)}">${label}</button>`;
}

export function linkTo(place: PageLocation, id: string, label: Html | string, title?: string): Html {
  return html`<a href="#${id}" data-place="${JSON.stringify(place)}" title="${title}">${label}</a>`;
}

export function copyButton(intent: CopyIntent, label: string): Html {
  return html`<button
    class="copy"
    aria-label="${label}"
    title="${label}"
    data-intent="${JSON.stringify(intent)}"
  >
    ${icon('copy')}${icon('done')}
  </button>`;
}

/** Text whose line breaks matter. It scrolls when long, so the keyboard must be able to reach it. */
export function preformatted(text: string, kind: 'code' | 'output'): Html {
  const scrolls = kind === 'output' || text.length > 300 || text.split('\n').length > 8;
  return html`<pre
    class="${kind}"
    ${scrolls && new Html('tabindex="0"')}
  ><code>${text.trimEnd()}</code></pre>`;
}

export function copyable(code: string, intent: CopyIntent): Html {
  return html`<div class="copyable">${preformatted(code, 'code')}${copyButton(intent, 'Copy')}</div>`;
}

/** Parts joined by dots, which wrap between parts and not inside a date. */
export function dotted(line: string): Html {
  return html`${line.split(/(?<= ·) /).map((part) => html`<span class="unbroken">${part}</span> `)}`;
}

export function notice(kind: IconName, content: Html): Html {
  return html`<div class="notice ${kind}">
    ${icon(kind)}
    <div>${content}</div>
  </div>`;
}

export function detailList(details: Detail[], layout: 'pairs' | 'totals' = 'pairs'): Html {
  return html`<dl class="${layout}">
    ${details.map(
      ({ label, value }) =>
        html`<div>
          <dt>${label}</dt>
          <dd>${value}</dd>
        </div>`,
    )}
  </dl>`;
}

interface Disclosure {
  id: string;
  kind?: string;
  summary: Html | string;
  /** A function is called only while the section is open, which keeps a large record light. */
  body: Html | (() => Html);
  openAtFirst?: boolean;
}

export function disclosure(
  page: Page,
  { id, kind = 'aside', summary, body, openAtFirst = false }: Disclosure,
): Html {
  const open = page.memory.open[id] ?? openAtFirst;
  return html`<details id="${id}" class="${kind}" ${open && 'open'}>
    <summary>${icon('chevron')}${summary}</summary>
    <div class="body">${body instanceof Html ? body : open && body()}</div>
  </details>`;
}

/** A narrower one would be a smudge. */
const NARROWEST_RANGE = 1;

/** Widths are SVG attributes, since the panel's policy forbids inline styles. All figures are percentages. */
export function meter(percent: number, kind: string, range?: [low: number, high: number]): Html {
  const at = (value: number): string => `${value.toFixed(2)}%`;
  const whisker =
    range &&
    range[1] - range[0] >= NARROWEST_RANGE &&
    html`<line x1="${at(range[0])}" x2="${at(range[1])}" y1="50%" y2="50%" />
      ${range.map((end) => html`<line x1="${at(end)}" x2="${at(end)}" y1="15%" y2="85%" />`)}`;
  const width = percent > 0 ? Math.min(100, Math.max(percent, 0.5)) : 0;
  return html`<svg class="meter ${kind}" aria-hidden="true">
    <rect width="${at(width)}" height="100%" rx="1" />
    ${whisker}
  </svg>`;
}

const INDENT_PIXELS = 12;

export function indentation(depth: number): Html {
  return html`<svg class="indent" width="${depth * INDENT_PIXELS}" aria-hidden="true"></svg>`;
}
