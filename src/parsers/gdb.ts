// gdb's `disassemble` and `info files`:
//   Dump of assembler code for function InstrStartNode:
//      0x000000000030b730 <+48>:	call   0xcd870 <clock_gettime@plt>
//   	0x0000000000000318 - 0x0000000000000334 is .interp

export interface Instruction {
  /** `<+48>: call 0xcd870 <clock_gettime@plt>` */
  text: string;
  /** The name of the function it calls, where gdb gives one. */
  callee?: string;
  /** For a call through a pointer with no name: the pointer's address. */
  slot?: string;
}

export interface Disassembly {
  name: string;
  instructions: Instruction[];
}

function instructionOf(line: string): Instruction {
  const text = line.replace(/^\s*0x[0-9a-f]+ /, '').replace(/\s+/g, ' ');
  if (!/: (?:\w+ )?(?:callq?|bl|jmpq?) /.test(text)) return { text };
  return {
    text,
    callee: / <([^<>+]+)>$/.exec(text)?.[1],
    slot: /\*-?0x[0-9a-f]+\(%rip\) # (0x[0-9a-f]+)$/.exec(text)?.[1],
  };
}

export function parseDisassemblies(text: string): Disassembly[] {
  const dumps = text.matchAll(/^Dump of assembler code for function (\S+):\n([^]*?)^End of assembler dump/gm);
  return [...dumps].map(([, name = '', body = '']) => ({
    name,
    instructions: body
      .split('\n')
      .filter((line) => /^\s*0x/.test(line))
      .map(instructionOf),
  }));
}

export function parseSections(text: string): Map<string, { start: string; end: string }> {
  const rows = text.matchAll(/^\s*(0x[0-9a-f]+) - (0x[0-9a-f]+) is (\S+)$/gm);
  return new Map([...rows].map(([, start = '', end = '', name = '']) => [name, { start, end }]));
}
