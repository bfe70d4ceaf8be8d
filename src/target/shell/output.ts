// What a command prints, on its way into a result.

/** Keeps text up to a size, and marks the place where the rest was left out. */
export class CappedText {
  truncated = false;
  private kept = '';
  private room: number;

  constructor(private readonly maxBytes: number) {
    this.room = maxBytes;
  }

  readonly add = (text: string): void => {
    if (this.truncated) return;
    const bytes = Buffer.byteLength(text);
    this.truncated = bytes > this.room;
    this.kept += this.truncated ? Buffer.from(text).toString('utf8', 0, this.room) : text;
    this.room -= bytes;
  };

  get text(): string {
    if (!this.truncated) return this.kept;
    // Half a line could be read as a whole one with a smaller number in it.
    const lines = this.kept.slice(0, this.kept.lastIndexOf('\n') + 1) || `${this.kept}\n`;
    return `${lines}[truncated at ${this.maxBytes} bytes]\n`;
  }
}

const READY = 'READY\n';

/** Passes text on, except for the first line that reads READY. */
export class ReadyFilter {
  private seen = false;
  private held = '';
  private midLine = false;

  constructor(
    private readonly deliver: (text: string) => void,
    private readonly onReady: () => void,
  ) {}

  readonly add = (text: string): void => {
    if (this.seen) return this.deliver(text);
    const lines = (this.held + text).split(/(?<=\n)/);
    this.held = '';
    for (const line of lines) {
      if (this.seen || this.midLine || !READY.startsWith(line)) {
        this.deliver(line);
        this.midLine = !line.endsWith('\n');
      } else if (line === READY) {
        this.seen = true;
        this.onReady();
      } else this.held = line;
    }
  };

  flush(): void {
    if (this.held) this.deliver(this.held);
  }
}
