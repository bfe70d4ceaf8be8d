// Prose knows two things: a blank line parts paragraphs, and a pair of backticks marks code.

export interface Phrase {
  text: string;
  code: boolean;
}

export function paragraphsOf(prose: string): string[] {
  return prose
    .split(/\n[ \t\r]*\n/)
    .map((paragraph) => paragraph.trim())
    .filter(Boolean);
}

export function phrasesOf(paragraph: string): Phrase[] {
  return paragraph
    .split(/`([^`]+)`/)
    .map((text, index) => ({ text, code: index % 2 === 1 }))
    .filter(({ text }) => text !== '');
}
