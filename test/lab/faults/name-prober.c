// Asks without end for files that do not exist, going round COUNT different names. The kernel remembers
// each as a negative dentry, so a large COUNT lengthens the hash chains that every path lookup walks.
// It creates READY_FILE after the first round.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  if (argc != 3) return fprintf(stderr, "usage: name-prober COUNT READY_FILE\n"), 2;
  long count = atol(argv[1]);
  char name[32];
  for (long asked = 0;; asked++) {
    snprintf(name, sizeof name, "absent-%ld", asked % count);
    (void)access(name, F_OK);
    if (asked == count) close(creat(argv[2], 0600));
  }
}
