import { termsIn } from '../glossary';
import { type Html, html } from '../html';
import { paragraphsOf, phrasesOf } from '../../record/prose';

/** The terms already explained in a section, so that each is marked once. */
export type Explained = Set<string>;

function withTerms(text: string, explained: Explained): Html {
  let done = 0;
  const parts = termsIn(text).flatMap(({ start, end, meaning }) => {
    if (explained.has(meaning)) return [];
    explained.add(meaning);
    const plain = text.slice(done, start);
    done = end;
    return html`${plain}<span class="term" role="term" tabindex="0" aria-description="${meaning}"
        >${text.slice(start, end)}</span
      >`;
  });
  return html`${parts}${text.slice(done)}`;
}

/** One line. Without `explained` it has no glossary, and may stand inside a control. */
export function inlineHtml(line: string, explained?: Explained): Html {
  return html`${phrasesOf(line).map(({ text, code }) => {
    const content = explained ? withTerms(text, explained) : text;
    return code ? html`<code>${content}</code>` : content;
  })}`;
}

export function proseHtml(prose: string | undefined, explained: Explained = new Set()): Html {
  return html`${paragraphsOf(prose ?? '').map((paragraph) => html`<p>${inlineHtml(paragraph, explained)}</p>`)}`;
}
