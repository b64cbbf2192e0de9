#include "ptxopt/Runtime/HostMappings.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* One line of /proc/self/maps. */
typedef struct Mapping {
  uintptr_t start;
  uintptr_t end;
  bool isAccessible;
  bool isExecutable;
  const char *name;
} Mapping;

static Mapping parseMapping(char *line) {
  Mapping mapping;
  mapping.start = strtoull(line, &line, 16);
  mapping.end = strtoull(line + 1, &line, 16);
  mapping.isAccessible = strncmp(line, " ---", 4) != 0;
  mapping.isExecutable = mapping.isAccessible && strlen(line) > 3 && line[3] == 'x';
  /* The permissions, the offset, the device and the inode. */
  for (int field = 0; field != 4; ++field) {
    line += strspn(line, " ");
    line += strcspn(line, " \n");
  }
  mapping.name = line + strspn(line, " \n");
  return mapping;
}

static bool startsWith(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool isOnOwnStack(uintptr_t address) {
  /* The main thread's stack is named in the map. */
  pthread_attr_t attributes;
  if (syscall(SYS_gettid) == getpid() || pthread_getattr_np(pthread_self(), &attributes) != 0)
    return false;
  void *base = NULL;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &base, &size);
  pthread_attr_destroy(&attributes);
  return address - (uintptr_t)base < size;
}

/* Linux does not name the stacks of other threads. One of the usual size follows a guard page. */
static bool isOnOtherStack(uintptr_t address, Mapping mapping, Mapping previous) {
  pthread_attr_t attributes;
  if (previous.end != mapping.start || previous.isAccessible ||
      pthread_getattr_default_np(&attributes) != 0)
    return false;
  size_t guardSize = 0, stackSize = 0;
  pthread_attr_getguardsize(&attributes, &guardSize);
  pthread_attr_getstacksize(&attributes, &stackSize);
  pthread_attr_destroy(&attributes);
  return previous.end - previous.start == guardSize && address - mapping.start < stackSize;
}

static PtxoptPlaceKind classify(uintptr_t address, Mapping mapping, Mapping previous) {
  /* The driver keeps ranges mapped in which nothing is allocated. */
  if (!mapping.isAccessible || startsWith(mapping.name, "/dev/nvidia"))
    return PTXOPT_PLACE_UNMAPPED;
  bool isAnonymous = !*mapping.name || startsWith(mapping.name, "[anon");
  if (startsWith(mapping.name, "[stack") || isOnOwnStack(address) ||
      (isAnonymous && isOnOtherStack(address, mapping, previous)))
    return PTXOPT_PLACE_HOST_STACK;
  if (mapping.isExecutable)
    return PTXOPT_PLACE_HOST_CODE;
  return isAnonymous || startsWith(mapping.name, "[heap]") ? PTXOPT_PLACE_HOST_HEAP
                                                           : PTXOPT_PLACE_HOST_DATA;
}

bool ptxoptFindInHostMappings(uintptr_t address, PtxoptPlace *place) {
  /* One system call settles most stray values, where reading the map takes many. */
  uintptr_t pageSize = sysconf(_SC_PAGESIZE);
  if (msync((void *)(address - address % pageSize), 1, MS_ASYNC) != 0 && errno == ENOMEM)
    return false;
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps)
    return false;

  char *line = NULL;
  size_t capacity = 0;
  Mapping mapping = {0}, previous = {0};
  while (address >= mapping.end && getline(&line, &capacity, maps) > 0) {
    previous = mapping;
    mapping = parseMapping(line);
  }
  PtxoptPlaceKind kind = address >= mapping.start && address < mapping.end
                             ? classify(address, mapping, previous)
                             : PTXOPT_PLACE_UNMAPPED;
  free(line);
  fclose(maps);
  if (kind == PTXOPT_PLACE_UNMAPPED)
    return false;
  place->kind = kind;
  place->base = mapping.start;
  place->size = mapping.end - mapping.start;
  return true;
}
