// Runs the smallest KVM guest for ever: a loop that leaves the CPU twice for CPUID and once for I/O.
// Usage: tiny-guest FILE, which is made once the guest has run.
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

// In real mode: cpuid; cpuid; out 0x80, al; jmp to the start.
static const unsigned char LOOP[] = {0x0f, 0xa2, 0x0f, 0xa2, 0xe6, 0x80, 0xeb, 0xf8};

static int checked(int result, const char *what) {
  if (result < 0) err(1, "%s", what);
  return result;
}
#define CALL(file, request, argument) checked(ioctl(file, request, argument), #request)

int main(int argc, char **argv) {
  if (argc != 2) errx(2, "usage: tiny-guest FILE");
  int kvm = checked(open("/dev/kvm", O_RDWR), "/dev/kvm");
  int machine = CALL(kvm, KVM_CREATE_VM, 0);
  void *memory = mmap(0, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  memcpy(memory, LOOP, sizeof LOOP);
  struct kvm_userspace_memory_region region = {.memory_size = PAGE, .userspace_addr = (unsigned long)memory};
  CALL(machine, KVM_SET_USER_MEMORY_REGION, &region);

  int cpu = CALL(machine, KVM_CREATE_VCPU, 0);
  struct kvm_sregs segments;
  CALL(cpu, KVM_GET_SREGS, &segments);
  segments.cs.base = segments.cs.selector = 0;
  CALL(cpu, KVM_SET_SREGS, &segments);
  struct kvm_regs registers = {.rflags = 2};
  CALL(cpu, KVM_SET_REGS, &registers);

  CALL(cpu, KVM_RUN, 0);
  checked(creat(argv[1], 0644), argv[1]);
  for (;;) CALL(cpu, KVM_RUN, 0);
}
