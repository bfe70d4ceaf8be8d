// objdump or gdb on /proc/kcore, each function after a line with its name and address from /proc/kallsyms:
//   function entry_SYSRETQ_unsafe_stack ffffffff81c0021b
//   ffffffff81c00220:	verw   -0x1e7(%rip)        # 0xffffffff81c00040
//      0xffffffff81c00227:	sysretq

/** An address this close after a function's start is written as an offset into it. */
const FUNCTION_BYTES = 0x400n;

interface KernelFunction {
  name: string;
  start: bigint;
}

function placeIn({ name, start }: KernelFunction, address: bigint): string {
  return `${name}+0x${(address - start).toString(16)}`;
}

function operandOf(hex: string, within: KernelFunction): string {
  const address = BigInt(`0x${hex}`);
  const inside = address >= within.start && address < within.start + FUNCTION_BYTES;
  return inside ? placeIn(within, address) : 'ADDRESS';
}

/**
 * One instruction a line, as `entry_SYSRETQ_unsafe_stack+0x5: verw -0x1e7(%rip)`. No address is left:
 * records are shared, and an address would give away where the kernel is loaded.
 */
export function withoutKernelAddresses(text: string): string[] {
  let current: KernelFunction | undefined;
  return text.split('\n').flatMap((line) => {
    const [, name, start] = /^function (\S+) ([0-9a-f]+)$/.exec(line) ?? [];
    if (name) current = { name, start: BigInt(`0x${start}`) };
    const [, address, code] = /^\s*(?:0x)?([0-9a-f]{16})[^:]*:\s+([^#]+)/.exec(line) ?? [];
    const within = current;
    if (!within || !code) return [];
    const instruction = code.replace(/(?:-?0x)?([0-9a-f]{8,})/g, (_, hex: string) => operandOf(hex, within));
    return `${placeIn(within, BigInt(`0x${address}`))}: ${instruction.replace(/\s+/g, ' ').trim()}`;
  });
}
