// Prints this machine's TSC rate in kHz.
#include <stdio.h>
#include <time.h>
#include <unistd.h>

typedef struct { double ticks, ms; } Reading;

// Tries again if the process lost its CPU between the two clocks.
static Reading read_both(void) {
  for (;;) {
    struct timespec now;
    unsigned long long before = __builtin_ia32_rdtsc();
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    if (__builtin_ia32_rdtsc() - before < 100000) return (Reading){before, now.tv_sec * 1e3 + now.tv_nsec / 1e6};
  }
}

int main(void) {
  Reading first = read_both();
  usleep(100000);
  Reading last = read_both();
  printf("%.0f", (last.ticks - first.ticks) / (last.ms - first.ms));
}
