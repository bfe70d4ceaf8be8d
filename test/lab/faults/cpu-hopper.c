// Moves itself from one CPU to the other without pause, or stays on the first.
// Usage: cpu-hopper FILE hop|stay. It makes FILE once it is on the first CPU.
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>

static void move_to(int cpu) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  if (sched_setaffinity(0, sizeof only, &only) < 0) err(1, "sched_setaffinity");
}

int main(int argc, char **argv) {
  if (argc != 3) errx(2, "usage: cpu-hopper FILE hop|stay");
  int hops = strcmp(argv[2], "hop") == 0;
  move_to(0);
  if (creat(argv[1], 0644) < 0) err(1, "%s", argv[1]);
  for (int cpu = 0;; cpu ^= hops) move_to(cpu);
}
