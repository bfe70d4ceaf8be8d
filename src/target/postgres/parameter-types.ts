// A driver tells the server each parameter's type, and a pasted statement does not. Where the server then cannot
// infer one, types are tried on plain EXPLAIN until it takes the statement. No message is read: they are translated.
import type { ParameterGroup, Typing } from '../../sql/parameter-groups';
import type { PreparedStatement } from '../../sql/prepare';
import type { TypeName } from '../../sql/value-types';
import type { Rejection } from './execution';

type Types = Typing['types'];

/** No such function or operator, several of them, or a type that is unknown or does not fit. */
const TYPE_ERROR = /^42(?:P18|P08|725|883|804|846|809|704)$/;
/** A value that does not fit the inferred type, as `1.5` beside an integer column. */
const VALUE_ERROR = /^22(?:P02|003|007|008)$/;
const NEAREST = 3;
/** From an operator to its operand. */
const BESIDE_BYTES = 5;
const MAX_SUSPECTS = 8;
/** Each wrong try leaves an error in the server's log. */
const MAX_WRONG_TRIES = 30;

/** The groups whose type could be the cause, likeliest first. */
function suspectsOf({ error, location }: Rejection, { typing, values }: PreparedStatement): ParameterGroup[] {
  const { code = '', message, where } = error;
  const groups = typing?.groups ?? [];
  if (VALUE_ERROR.test(code)) {
    return groups.filter(({ indexes }) => indexes.some((index) => message.includes(`"${values[index]}"`)));
  }
  // With a context, it comes from inside a function.
  if (!TYPE_ERROR.test(code) || where) return [];
  const named = /^42P/.test(code) ? Number(/\$(\d+)/.exec(message)?.[1]) - 1 : NaN;
  if (named >= 0) return groups.filter(({ indexes }) => indexes.includes(named));
  const distance = (group: ParameterGroup): number => Math.abs(group.location - (location ?? 0));
  const byDistance = groups.toSorted((a, b) => distance(a) - distance(b));
  const near = location === undefined ? [] : byDistance.splice(0, NEAREST);
  const isLoose = ({ place }: ParameterGroup): boolean => place === 'loose';
  return [...near.filter(isLoose), ...near.filter((group) => !isLoose(group)), ...byDistance.filter(isLoose)];
}

function isBeside(group: ParameterGroup, { location }: Rejection): boolean {
  return location !== undefined && Math.abs(group.location - location) <= BESIDE_BYTES;
}

export function mayBeAboutTypes(rejection: Rejection, statement: PreparedStatement): boolean {
  return suspectsOf(rejection, statement).length > 0;
}

/** Each suspect's likeliest type comes before any one's second. */
function triesFor(suspects: readonly ParameterGroup[], types: Types): [ParameterGroup, TypeName][] {
  return suspects
    .flatMap((group) => group.candidates.map((type, rank) => ({ group, type, rank })))
    .filter(({ group, type }) => types[group.indexes[0] ?? 0] !== type)
    .sort((a, b) => a.rank - b.rank)
    .map(({ group, type }) => [group, type]);
}

/** Undefined where no types mend it. `attempt` plans the statement, and gives the server's refusal if any. */
export async function findTypes(
  statement: PreparedStatement,
  start: Types,
  attempt: (types: Types) => Promise<Rejection | undefined>,
): Promise<Types | undefined> {
  let triesLeft = MAX_WRONG_TRIES;

  const gotFurther = (before: Rejection, after: Rejection, changed: ParameterGroup): boolean => {
    // A function's arguments, or the fields of a row, can each be wrong at the same place.
    if (before.location === after.location) {
      return (
        before.error.message !== after.error.message && (changed.hasValue || after.location === undefined)
      );
    }
    // A wrong type makes a new error right where it stands.
    return changed.place !== 'typed' || !isBeside(changed, after);
  };

  const search = async (
    types: Types,
    rejection: Rejection,
    settled: ParameterGroup[],
  ): Promise<Types | undefined> => {
    const suspects = suspectsOf(rejection, statement).filter((group) => !settled.includes(group));
    for (const [group, type] of triesFor(suspects.slice(0, MAX_SUSPECTS), types)) {
      if (triesLeft <= 0) return undefined;
      const changed = new Set(group.indexes);
      const tried = types.map((earlier, index) => (changed.has(index) ? type : earlier));
      const next = await attempt(tried);
      // An error of another kind, such as a misspelt column, is the one to tell.
      if (!next || !(TYPE_ERROR.test(next.error.code ?? '') || next.error.code?.startsWith('22')))
        return tried;
      const found = gotFurther(rejection, next, group)
        ? await search(tried, next, [...settled, group])
        : undefined;
      if (found) return found;
      triesLeft--;
    }
    return undefined;
  };

  // Without this, an error of the run itself would seem mended by any type.
  const rejection = await attempt(start);
  return rejection && search(start, rejection, []);
}
