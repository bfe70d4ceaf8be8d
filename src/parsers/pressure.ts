// /proc/pressure/* and a cgroup's *.pressure: how long some task, or every task, was stalled.
//
//   some avg10=4.31 avg60=0.92 avg300=0.20 total=811204
//   full avg10=4.02 avg60=0.86 avg300=0.19 total=754990

export interface Pressure {
  /** Since boot, or since the cgroup was made. */
  totalMs: number;
  lastMinutePercent: number;
}

export function parsePressure(text: string, line: 'some' | 'full'): Pressure | undefined {
  const match = new RegExp(`^${line} .*avg60=([\\d.]+) .*total=(\\d+)`, 'm').exec(text);
  return match ? { totalMs: Number(match[2]) / 1000, lastMinutePercent: Number(match[1]) } : undefined;
}
