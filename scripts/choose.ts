/** The names given on the command line, or all of them when none is. */
export function chosenOf(
  kind: string,
  known: readonly string[],
  given: readonly string[],
): readonly string[] {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no ${kind} "${unknown}". Choose from ${known.join(', ')}.`);
  return given.length > 0 ? given : known;
}
