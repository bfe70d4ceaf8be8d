// Folded stacks, the input of every flame graph tool. Frames go from root to leaf, then comes the weight:
//   log-writer/266;posix_fadvise;do_syscall_64_[k];generic_fadvise_[k] 40404040
// A line that starts with `# ` is a note.

export interface WeightedStack {
  frames: string[];
  weight: number;
}

export function parseFoldedStacks(text: string): WeightedStack[] {
  return [...text.matchAll(/^(?!# )(.+) (\d+)$/gm)].map(([, stack = '', weight]) => ({
    frames: stack.split(';'),
    weight: Number(weight),
  }));
}
