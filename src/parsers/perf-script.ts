// `perf script`, read as a stream. A header line, then frames from the leaf up:
//   log-writer   266/266      60.135977:   10101010 cpu-clock:pppH:
//   	ffffffff812f8004 get_page_from_freelist+0x1e4 ([kernel.kallsyms])
//   	           d4217 execve+0x7 (/usr/lib/x86_64-linux-gnu/libc.so.6)
//
//   postgres   258/258      53.452286: PERF_RECORD_SWITCH IN
// Which of the header's numbers are present depends on perf's version and options.

export interface PerfFrame {
  /** Absent when perf could not name it. */
  symbol?: string;
  /** From the start of the symbol, as `0x1e4`. */
  offset?: string;
  module: string;
  kernel: boolean;
}

export interface PerfEvent {
  command: string;
  pid: number;
  tid: number;
  seconds?: number;
  /** How much the sample stands for: 1 where perf does not say. */
  period: number;
  /** Such as `cpu-clock:pppH`, `sched:sched_switch` or `PERF_RECORD_SWITCH`. */
  event: string;
  /** The rest of the header: a tracepoint's fields. */
  detail: string;
  /** The leaf first. */
  frames: PerfFrame[];
}

export interface PerfScriptHandlers {
  onEvent(event: PerfEvent): void;
  /** A line that starts with `# `, without that. */
  onComment?(text: string): void;
}

const HEADER =
  /^ *(\S.{0,63}?) +(-?\d+)(?:\/(-?\d+))? +(?:\[\d+\] +)?(?:(\d+\.\d+): +)?(?:(\d+) +)?(?:(PERF_RECORD_\w+):?|(\S+):)(?: +|$)(.*)$/;
const KERNEL_MODULE = /^\[kernel|vmlinux[^/]*$|\.ko(?:\.\w+)?$/;
/** The upper half of the address space, but for the all-ones address that ends a failed unwind. */
const KERNEL_ADDRESS = /^(?!f{16})ff[0-9a-f]{14}$/;

function parseHeader(line: string): PerfEvent | undefined {
  const match = HEADER.exec(line);
  if (!match) return undefined;
  const [, command = '', pid, tid = pid, seconds, period = 1, record, event = '', detail = ''] = match;
  return {
    command,
    pid: Number(pid),
    tid: Number(tid),
    seconds: seconds === undefined ? undefined : Number(seconds),
    period: Number(period),
    event: record ?? event,
    detail,
    frames: [],
  };
}

function parseFrame(line: string): PerfFrame | undefined {
  const addressEnd = line.indexOf(' ');
  const text = line.endsWith(' (deleted))') ? `${line.slice(0, -' (deleted))'.length)})` : line;
  const moduleStart = text.lastIndexOf(' (');
  if (moduleStart < 0 || !text.endsWith(')')) return undefined;
  const module = text.slice(moduleStart + 2, -1);
  const name = text.slice(addressEnd + 1, moduleStart);
  const offsetStart = name.lastIndexOf('+0x');
  const symbol = offsetStart < 0 ? name : name.slice(0, offsetStart);
  return {
    symbol: symbol === '' || symbol === '[unknown]' ? undefined : symbol,
    offset: offsetStart < 0 ? undefined : name.slice(offsetStart + 1),
    module,
    kernel: KERNEL_ADDRESS.test(text.slice(0, addressEnd)) || KERNEL_MODULE.test(module),
  };
}

/** Holds one event at a time, however the text is cut into chunks. */
export class PerfScriptReader {
  private unfinishedLine = '';
  private current?: PerfEvent;

  constructor(private readonly handlers: PerfScriptHandlers) {}

  push(chunk: string): void {
    const lines = (this.unfinishedLine + chunk).split('\n');
    this.unfinishedLine = lines.pop() ?? '';
    for (const line of lines) this.read(line);
  }

  end(): void {
    this.push('\n\n');
  }

  private read(line: string): void {
    const header = line.startsWith('\t') || line.startsWith('# ') ? undefined : parseHeader(line);
    if (header || line === '' || line.startsWith('# ')) {
      if (this.current) this.handlers.onEvent(this.current);
      this.current = header;
      if (line.startsWith('# ')) this.handlers.onComment?.(line.slice(2));
      return;
    }
    const frame = parseFrame(line.trim());
    if (frame) this.current?.frames.push(frame);
  }
}
