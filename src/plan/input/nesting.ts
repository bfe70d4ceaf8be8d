// Which node of a text plan stands under which: by indentation, as long as that gives a possible tree.
import { arityOf } from './arity';
import type { Entry } from './entries';
import { type TreePosition, rebuilt, TOP } from './rebuild';

export interface Nesting {
  /** By entry. Several may stand at the top, when the plan's own is missing. */
  places: TreePosition[];
  /** The first line whose place had to be guessed. */
  guessedAt?: number;
}

function byIndentation(entries: readonly Entry[], hasRoot: boolean): TreePosition[] {
  const levels: (TreePosition & { indent: number })[] = [];
  const under = (indent: number): TreePosition => {
    while ((levels.at(-1)?.indent ?? -1) >= indent) levels.pop();
    return levels.at(-1) ?? { parent: hasRoot ? 0 : TOP };
  };
  return entries.map(({ indent, subplan }, at) => {
    if (at === 0 && hasRoot) return { parent: TOP };
    if (subplan)
      levels.push({ parent: under(subplan.indent).parent, subplan: subplan.name, indent: subplan.indent });
    const place = under(indent);
    levels.push({ parent: at, indent });
    return place;
  });
}

/** `crowded`: a node has too many inputs, or a subplan is out of place. `starved`: one has too few. */
function faultsIn(
  entries: readonly Entry[],
  places: readonly TreePosition[],
): { crowded: boolean; starved: boolean } {
  const inputs = entries.map(() => 0);
  for (const { parent, subplan } of places)
    if (!subplan && parent !== TOP) inputs[parent] = (inputs[parent] ?? 0) + 1;
  const arities = entries.map(arityOf);
  return {
    crowded: entries.some(
      ({ subplan }, at) => (inputs[at] ?? 0) > (arities[at]?.[1] ?? 0) || (subplan && !places[at]?.subplan),
    ),
    starved: inputs.some((count, at) => count < (arities[at]?.[0] ?? 0)),
  };
}

/** The inputs of one node are printed at one depth. */
function isAligned(entries: readonly Entry[], places: readonly TreePosition[]): boolean {
  const indents = new Map<number, number>();
  return entries.every(({ indent }, at) => {
    const { parent = TOP, subplan } = places[at] ?? {};
    if (parent === TOP || subplan) return true;
    if (!indents.has(parent)) indents.set(parent, indent);
    return Math.abs(indent - (indents.get(parent) ?? 0)) < 2;
  });
}

export function nestingOf(entries: readonly Entry[], hasRoot: boolean): Nesting {
  const margin = hasRoot ? (entries[0]?.indent ?? 0) : 0;
  if (entries.every(({ indent }) => indent < margin + 2)) return rebuilt(entries);
  const places = byIndentation(entries, hasRoot);
  const { crowded, starved } = faultsIn(entries, places);
  const [top, second] = entries;
  const hasOneDepth = entries.every((entry) => entry === top || entry.indent === second?.indent);
  // A node that only lacks an input has had it cut out.
  if (!crowded && !(starved && hasOneDepth) && isAligned(entries, places)) return { places };

  // A new tree must be sound, or it would only hide that nodes were cut out or put in.
  const anew = rebuilt(entries);
  if (Object.values(faultsIn(entries, anew.places)).includes(true)) return { places };
  const isOneTree = anew.places.every(({ parent }, at) => at === 0 || parent !== TOP);
  const isTopBranch =
    (top && arityOf(top)[1] === 0) ||
    entries.some((entry) => entry !== top && entry.indent < (second?.indent ?? 0));
  return isOneTree || isTopBranch ? anew : { places };
}
