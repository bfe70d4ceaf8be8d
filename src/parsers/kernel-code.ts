// objdump or gdb on /proc/kcore, each function after a line with its name and address from /proc/kallsyms:
//   function entry_SYSRETQ_unsafe_stack ffffffff81c0021b
//   ffffffff81c00220:	verw   -0x1e7(%rip)        # 0xffffffff81c00040
//      0xffffffff81c00227:	sysretq

/**
 * One instruction a line, as `entry_SYSRETQ_unsafe_stack+0x5: verw -0x1e7(%rip)`. No address is left:
 * records are shared, and an address would give away where the kernel is loaded.
 */
export function withoutKernelAddresses(text: string): string[] {
  let current: { name: string; start: bigint } | undefined;
  return text.split('\n').flatMap((line) => {
    const [, name, start] = /^function (\S+) ([0-9a-f]+)$/.exec(line) ?? [];
    if (name) current = { name, start: BigInt(`0x${start}`) };
    const [, address, code] = /^\s*(?:0x)?([0-9a-f]{16})[^:]*:\s+([^#]+)/.exec(line) ?? [];
    if (!current || !code) return [];
    const offset = (BigInt(`0x${address}`) - current.start).toString(16);
    const instruction = code.replace(/(?:-?0x)?[0-9a-f]{8,}/g, 'ADDRESS').replace(/\s+/g, ' ');
    return `${current.name}+0x${offset}: ${instruction.trim()}`;
  });
}
