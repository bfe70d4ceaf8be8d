// One line of the table that `npm run bench` prints.
import { formatFigure } from '../../src/units';

type Unit = Parameters<typeof formatFigure>[1];

export interface Row {
  work: string;
  /** What it was measured against in the same run. */
  beside?: string;
  /** The ratio first, then the figures behind it: "0.84x (1.76 s against 2.10 s)". */
  measured: string;
  target: string;
  /** Absent where the target is only to state the figure. */
  met?: boolean;
}

/** A further table, printed after the main one. */
export interface Table {
  title: string;
  columns: string[];
  rows: string[][];
}

/** Each file here exports one. It starts and stops what it needs, and prints nothing to stdout. */
export type Benchmark = () => Promise<(Row | Table)[]>;

/** The cells of a row that holds `value` to a multiple of `rival`. */
export function ratioOf(value: number, rival: number, unit: Unit, atMost?: number): Omit<Row, 'work'> {
  const ratio = value / rival;
  return {
    measured: `${ratio.toFixed(2)}x (${formatFigure(value, unit)} against ${formatFigure(rival, unit)})`,
    ...(atMost === undefined ? { target: '' } : { target: `At most ${atMost}x`, met: ratio <= atMost }),
  };
}
