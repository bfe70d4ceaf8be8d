// Values enter a shell script only through here.

/** A piece of script that is already safe, which `sh` leaves as it is. */
export class Script {
  constructor(readonly text: string) {}
}

type Word = string | number | Script;

export function quote(word: string): string {
  if (word.includes('\0')) throw new RangeError('A shell word cannot hold a NUL character.');
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function spell(value: Word | readonly Word[]): string {
  if (value instanceof Script) return value.text;
  return typeof value === 'object' ? value.map(spell).join(' ') : quote(String(value));
}

/**
 * A POSIX sh script in which each value is one quoted word, and each array is several.
 * Backslashes reach the shell as written; write `\${name}` for the shell's own `${name}`.
 */
export function sh(parts: TemplateStringsArray, ...values: (Word | readonly Word[])[]): Script {
  const literals = parts.raw.map((part) => part.replaceAll('\\${', '${'));
  return new Script(String.raw({ raw: literals }, ...values.map(spell)).trim());
}
