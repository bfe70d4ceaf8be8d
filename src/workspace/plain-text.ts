// VS Code reads markup in most of what it shows. Text from users and hosts passes through here first,
// or through the views' Markdown escapes on its way to a hover.

const ZERO_WIDTH_SPACE = '\u200b';

/** Notifications and input boxes make a link of `[label](command:...)`, and have no escape for it. */
export function unlinked(text: string): string {
  return text.replaceAll('](', `]${ZERO_WIDTH_SPACE}(`);
}

/** One line for a CodeLens, a pick or the status bar, all of which make an icon of `$(name)`. */
export function label(text: string, maxLength = 120): string {
  const start = text.slice(0, maxLength * 20);
  const characters = [...start.replace(/[\s\p{Cc}]+/gu, ' ').trim()];
  const cut = characters.length > maxLength ? [...characters.slice(0, maxLength - 1), '…'] : characters;
  return cut.join('').replaceAll('$(', `$${ZERO_WIDTH_SPACE}(`);
}
