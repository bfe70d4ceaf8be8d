// A cgroup's caps on I/O, each with the running total that it limits.
//
//   version 2   io.max:  254:0 rbps=max wbps=10485760 riops=max wiops=max
//               io.stat: 254:0 rbytes=9211904 wbytes=58720256 rios=311 wios=96 dbytes=0 dios=0
//   version 1   blkio.throttle.read_bps_device: 254:0 10485760
//               blkio.throttle.io_service_bytes_recursive: 254:0 Read 9211904

const KINDS = [
  { key: 'rbps', total: 'rbytes', direction: 'Read', unit: 'bps', usage: 'io_service_bytes' },
  { key: 'wbps', total: 'wbytes', direction: 'Write', unit: 'bps', usage: 'io_service_bytes' },
  { key: 'riops', total: 'rios', direction: 'Read', unit: 'iops', usage: 'io_serviced' },
  { key: 'wiops', total: 'wios', direction: 'Write', unit: 'iops', usage: 'io_serviced' },
] as const;
type Kind = (typeof KINDS)[number];

const capFile = ({ direction, unit }: Kind): string =>
  `blkio.throttle.${direction.toLowerCase()}_${unit}_device`;
const usageFile = ({ usage }: Kind): string => `blkio.throttle.${usage}_recursive`;

export const IO_FILES = {
  1: [...new Set([...KINDS.map(capFile), ...KINDS.map(usageFile)])],
  2: ['io.max', 'io.stat'],
};

export interface IoCap {
  /** Such as `254:0`. */
  device: string;
  /** As io.max spells it. */
  key: Kind['key'];
  file: string;
  perSecond: number;
  /** Bytes or requests so far. */
  used: number;
}

export function parseCgroupIo(read: (file: string) => string | undefined): IoCap[] {
  const unified = read('io.max') !== undefined;
  return KINDS.flatMap((kind) => {
    const file = unified ? 'io.max' : capFile(kind);
    const cap = new RegExp(`^(\\d+:\\d+) ${unified ? `.*\\b${kind.key}=` : ''}(\\d+)`, 'gm');
    return [...(read(file) ?? '').matchAll(cap)].map(([, device = '', perSecond]) => {
      const usage = new RegExp(
        `^${device} ${unified ? `.*\\b${kind.total}=` : `${kind.direction} `}(\\d+)`,
        'm',
      );
      // A device has no line until its first request.
      const used = usage.exec(read(unified ? 'io.stat' : usageFile(kind)) ?? '')?.[1] ?? 0;
      return { device, key: kind.key, file, perSecond: Number(perSecond), used: Number(used) };
    });
  });
}
