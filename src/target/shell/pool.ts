// Shells are reused: opening one costs round trips, a login, and perhaps `docker exec` or sudo.
import { ignore } from '../waiting';
import type { ShellChannel } from './channel';

export class ShellPool {
  private readonly idle: ShellChannel[] = [];
  private readonly waiting: (() => void)[] = [];
  private lent = 0;

  constructor(
    private readonly open: () => Promise<ShellChannel>,
    private size: number,
  ) {}

  async take(): Promise<ShellChannel> {
    while (this.lent >= this.size) await new Promise<void>((resolve) => this.waiting.push(resolve));
    this.lent++;
    try {
      let channel = this.idle.pop();
      while (channel && !channel.isOpen) channel = this.idle.pop();
      return channel ?? (await this.open());
    } catch (error) {
      this.lent--;
      const working = this.lent + this.idle.length;
      if (working > 0) {
        // The server allows fewer sessions than that (sshd's MaxSessions), so share the ones there are.
        this.size = working;
        return this.take();
      }
      this.waiting.shift()?.();
      throw error;
    }
  }

  giveBack(channel: ShellChannel): void {
    this.lent--;
    if (channel.isOpen) this.idle.push(channel);
    this.waiting.shift()?.();
  }

  /** Opens a shell ahead of need. */
  warm(): void {
    this.take().then((channel) => this.giveBack(channel), ignore);
  }
}
