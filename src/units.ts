/** Figures as people read them, the same in messages, charts and the terminal. */
export const UNITS = ['ms', 'ns', 'bytes', 'count', 'percent', 'times'] as const;
export type Unit = (typeof UNITS)[number];

const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

/** Making a formatter costs far more than using one. */
const formatters: Intl.NumberFormat[] = [];

function rounded(value: number, maximumFractionDigits: number): string {
  const formatter = (formatters[maximumFractionDigits] ??= new Intl.NumberFormat('en-US', {
    maximumFractionDigits,
  }));
  return formatter.format(value);
}

/** Whole numbers from 100 up, and about three digits below. */
function digits(value: number): string {
  const size = Math.abs(value);
  return rounded(value, size >= 100 ? 0 : size >= 10 ? 1 : size >= 0.1 ? 2 : 3);
}

/** Powers of 1,024, spelt as PostgreSQL spells them. */
function bytes(value: number): string {
  const power = Math.floor(Math.log2(Math.max(1, Math.abs(value))) / 10);
  const index = Math.min(power, BYTE_UNITS.length - 1);
  return `${digits(value / 1024 ** index)} ${BYTE_UNITS[index]}`;
}

function oneDecimalBelowTen(value: number): string {
  return rounded(value, Math.abs(value) < 10 ? 1 : 0);
}

/** `percent` takes 0 to 100. */
export function formatFigure(value: number, unit: Unit): string {
  switch (unit) {
    case 'ms':
      return Math.abs(value) >= 10_000 ? `${digits(value / 1000)} s` : `${digits(value)} ms`;
    case 'ns':
      return `${oneDecimalBelowTen(value)} ns`;
    case 'bytes':
      return bytes(value);
    case 'count':
      return oneDecimalBelowTen(value);
    case 'percent':
      return `${oneDecimalBelowTen(value)}%`;
    case 'times':
      return `${oneDecimalBelowTen(value)}×`;
  }
}

const UNIT_SUFFIXES: Record<string, Unit> = {
  Ms: 'ms',
  Ns: 'ns',
  Bytes: 'bytes',
  Percent: 'percent',
  Ratio: 'times',
};

/** A fact's name ends in its unit, as in `clockReadNs`. */
export function unitOfFact(name: string): Unit | undefined {
  return Object.entries(UNIT_SUFFIXES).find(([suffix]) => name.endsWith(suffix))?.[1];
}
