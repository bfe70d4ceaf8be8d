// `strace -k`: each system call, then its callers from the nearest up.
//
//   fallocate(9</dev/shm/PostgreSQL.2815>, 0, 0, 33554432) = -1 ENOSPC (No space left on device)
//    > /usr/lib/x86_64-linux-gnu/libc.so.6(posix_fallocate+0x14) [0xfbf64]
//    > /usr/lib/postgresql/15/bin/postgres(dsm_create+0x9d) [0x42fc2d]

export interface TracedCall {
  call: string;
  frames: { text: string; symbol?: string }[];
}

export function parseStraceStacks(text: string): TracedCall[] {
  const calls: TracedCall[] = [];
  for (const line of text.split('\n')) {
    if (/^\w+\(/.test(line)) calls.push({ call: line, frames: [] });
    if (!line.startsWith(' > ')) continue;
    const symbol = /\((\w+)\+0x/.exec(line)?.[1];
    calls.at(-1)?.frames.push({ text: line.slice(' > '.length), symbol });
  }
  return calls;
}
