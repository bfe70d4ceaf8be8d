// The types that a parameter may be given, and which of them its value looks like.

export const TYPE_OIDS = {
  bool: 16,
  int8: 20,
  int4: 23,
  text: 25,
  float8: 701,
  date: 1082,
  timestamp: 1114,
  timestamptz: 1184,
  interval: 1186,
  numeric: 1700,
  uuid: 2950,
  jsonb: 3802,
  json: 114,
  'int4[]': 1007,
  'int8[]': 1016,
  'text[]': 1009,
  'date[]': 1182,
  'timestamptz[]': 1185,
  'numeric[]': 1231,
  'uuid[]': 2951,
} as const;

export type TypeName = keyof typeof TYPE_OIDS;

/** Of parameters. Null is SQL's NULL, and undefined a value that is missing. */
export type Values = readonly (string | null | undefined)[];

const LOOKS: readonly [RegExp, ...TypeName[]][] = [
  [/^-?(?:0|[1-9]\d{0,8})$/, 'int4'],
  [/^-?[1-9]\d{9,17}$/, 'int8'],
  [/^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?$/i, 'numeric'],
  [/^(?:t|f|true|false)$/i, 'bool'],
  [/^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i, 'uuid'],
  [/^\d{4}-\d\d-\d\d$/, 'date', 'timestamptz'],
  [/^\d{4}-\d\d-\d\d[T ][\d:.]+$/, 'timestamp', 'timestamptz'],
  [/^\d{4}-\d\d-\d\d[T ]\d/, 'timestamptz'],
  [/^-?[\d.]+ ?(?:ms|s|sec|min|h|d|w|mon|y)[a-z]*\b|^PT?\d|^\d+:\d\d/i, 'interval'],
  [/^\s*(?:\[|\{\s*"(?:[^"\\]|\\.){0,999}"\s*:)/, 'jsonb', 'json'],
];
const WITHOUT_A_VALUE: TypeName[] = [
  'int4',
  'timestamptz',
  'interval',
  'text',
  'uuid',
  'int4[]',
  'text[]',
  'bool',
  'jsonb',
  'uuid[]',
];
const NUMBERS: TypeName[] = ['int4', 'int8', 'numeric'];

function looksOf(value: string): TypeName[] {
  const [, ...types] = LOOKS.find(([look]) => look.test(value)) ?? [];
  if (types.length > 0 || !/^\{.*\}$/s.test(value)) return types;
  const elements = value
    .slice(1, -1)
    .split(',')
    .map((element) => element.trim().replace(/^"|"$/g, ''));
  const arrays = typesOf(elements.filter((element) => element && element !== 'NULL')).map(
    (type) => `${type}[]`,
  );
  return arrays.filter((type): type is TypeName => type in TYPE_OIDS);
}

export function isNumber(type: TypeName | undefined): boolean {
  return type !== undefined && NUMBERS.includes(type);
}

/** The types that all of these values could have, likeliest first. Text is always one. */
export function typesOf(values: Values): TypeName[] {
  const looks = values.flatMap((value) => (typeof value === 'string' ? [looksOf(value)] : []));
  if (looks.length === 0) return WITHOUT_A_VALUE;
  const widest = NUMBERS.findLast((type) => looks.some(([first]) => first === type));
  if (widest && looks.every(([first]) => isNumber(first))) return [widest, 'text'];
  return [...(looks[0] ?? []).filter((type) => looks.every((each) => each.includes(type))), 'text'];
}
