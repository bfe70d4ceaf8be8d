// Appends to a log without end. With "drop" it tells the kernel after each line to forget the file's
// pages, as glog does; with "keep" it is the harmless twin.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LINES_BEFORE_ROTATION 20000

int main(int argc, char **argv) {
  if (argc != 3) return fprintf(stderr, "usage: log-writer FILE drop|keep\n"), 2;
  int drop = strcmp(argv[2], "drop") == 0;
  int log = open(argv[1], O_WRONLY | O_CREAT | O_APPEND | O_TRUNC, 0600);
  if (log < 0) return perror(argv[1]), 1;
  char line[200];
  memset(line, '.', sizeof line);
  for (long written = 1;; written++) {
    if (write(log, line, sizeof line) < 0) return perror("write"), 1;
    if (drop) posix_fadvise(log, 0, 0, POSIX_FADV_DONTNEED);
    if (written % LINES_BEFORE_ROTATION == 0 && ftruncate(log, 0) < 0) return perror("ftruncate"), 1;
  }
}
