// The frame around a flame graph, which the page's script draws, and the same stacks as a table.
import { sum } from '../../statistics';
import { formatFigure } from '../../units';
import { heaviestStacks } from '../flame-tree';
import { type Html, html } from '../html';
import { percentOf } from '../wording';
import { disclosure } from './controls';
import type { FlameData, Page } from './page';

function heaviestHtml({ stacks, unit, differential }: FlameData): Html {
  const whole = sum(stacks.map(({ weight }) => weight));
  const rows = heaviestStacks(stacks).map(
    ({ stack, weight, before }) =>
      html`<tr>
        <td class="number">
          ${differential ? formatFigure(before, unit) : formatFigure(percentOf(weight, whole), 'percent')}
        </td>
        <td class="number">${formatFigure(weight, unit)}</td>
        <td class="mono">${stack}</td>
      </tr>`,
  );
  return html`<table>
    <thead>
      <tr>
        <th class="number">${differential ? 'Before' : 'Share'}</th>
        <th class="number">${differential ? 'After' : 'Weight'}</th>
        <th>Stack</th>
      </tr>
    </thead>
    <tbody>
      ${rows}
    </tbody>
  </table>`;
}

function keyHtml({ stacks, differential }: FlameData): Html | false {
  const keys: Record<string, string> = differential
    ? { grew: 'Grew', shrank: 'Shrank' }
    : { user: 'User code', kernel: 'Kernel' };
  return (
    (differential || stacks.some(({ stack }) => stack.includes('_[k]'))) &&
    html`${Object.entries(keys).map(([kind, label]) => html`<span class="key"><span class="swatch ${kind}"></span>${label}</span>`)}`
  );
}

export function flameHtml(page: Page, id: string, flame: FlameData): Html {
  if (!flame.stacks.some(({ weight, before = 0 }) => weight > 0 || before > 0)) {
    return html`<p class="muted">No stacks were recorded.</p>`;
  }
  page.flames.set(id, flame);
  const search =
    page.surface === 'panel'
      ? html`<vscode-text-field class="flame-search" placeholder="Search functions"
          ><span class="unseen">Search functions</span></vscode-text-field
        >`
      : html`<input
          class="flame-search"
          type="search"
          placeholder="Search functions"
          aria-label="Search functions"
        />`;
  return html`<div id="${id}" class="flame" data-scripted>
      <div class="flame-tools">
        ${search}<span class="flame-matches muted" role="status"></span>
        <button class="link flame-reset" hidden>Reset zoom</button>${keyHtml(flame)}
      </div>
      <div
        class="flame-graph"
        tabindex="0"
        role="application"
        aria-label="Flame graph. Up zooms in, Down zooms out, Left and Right move between neighbours, Escape resets."
      >
        <div aria-hidden="true"></div>
      </div>
      <p class="flame-status muted" role="status"></p>
    </div>
    ${disclosure(page, {
      id: `${id}.heaviest`,
      summary: flame.differential ? 'Stacks that changed most' : 'Heaviest stacks',
      body: () => heaviestHtml(flame),
    })}`;
}
