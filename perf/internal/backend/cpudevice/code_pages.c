// go:build linux && cgo

#define _GNU_SOURCE
#include "code_pages.h"

#include <link.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

// Writing a page of a private mapping has Linux copy it.
static void copy_pages(uintptr_t start, uintptr_t end) {
  const uintptr_t page = sysconf(_SC_PAGESIZE);
  start -= start % page;
  // A system that forbids this keeps the file's pages.
  if (mprotect((void *)start, end - start, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    return;
  for (uintptr_t at = start; at < end; at += page) {
    volatile char *byte = (volatile char *)at;
    *byte = *byte;
  }
  mprotect((void *)start, end - start, PROT_READ | PROT_EXEC);
}

static int copy_code(struct dl_phdr_info *object, size_t size, void *unused) {
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD || segment->p_flags != (PF_R | PF_X))
      continue;
    const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
    copy_pages(start, start + segment->p_memsz);
  }
  return 1;  // the first object is the program, so stop there
}

void kg_move_code(void) { dl_iterate_phdr(copy_code, NULL); }
