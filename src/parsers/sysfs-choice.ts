// A setting in /sys that lists its choices, and brackets the one in force:
//   always defer defer+madvise [madvise] never

export function parseChoice(text: string | undefined): string | undefined {
  return /\[([^\]]+)\]/.exec(text ?? '')?.[1];
}
