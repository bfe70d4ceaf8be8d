// Eight threads scan one cached file without end. With "mmap" each scan maps and unmaps it, so that they
// queue for the process's mmap_lock; with "pread" they share no lock.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define THREADS 8
#define FILE_BYTES (4 << 20)
#define PAGE_BYTES 4096

static int file;

static void *scan_by_mmap(void *unused) {
  for (;;) {
    volatile char *pages = mmap(NULL, FILE_BYTES, PROT_READ, MAP_SHARED, file, 0);
    if (pages == MAP_FAILED) perror("mmap"), exit(1);
    for (long at = 0; at < FILE_BYTES; at += PAGE_BYTES) (void)pages[at];
    munmap((void *)pages, FILE_BYTES);
  }
  return unused;
}

static void *scan_by_pread(void *unused) {
  char buffer[16 * PAGE_BYTES];
  for (long at = 0;; at = (at + sizeof buffer) % FILE_BYTES) {
    if (pread(file, buffer, sizeof buffer, at) < 0) perror("pread"), exit(1);
  }
  return unused;
}

int main(int argc, char **argv) {
  if (argc != 3) return fprintf(stderr, "usage: file-scanner FILE mmap|pread\n"), 2;
  file = open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0600);
  if (file < 0) return perror(argv[1]), 1;
  static char contents[FILE_BYTES];
  if (write(file, contents, FILE_BYTES) != FILE_BYTES) return perror("write"), 1;
  pthread_t thread;
  for (int started = 0; started < THREADS; started++) {
    pthread_create(&thread, NULL, strcmp(argv[2], "mmap") == 0 ? scan_by_mmap : scan_by_pread, NULL);
  }
  return pthread_join(thread, NULL);
}
