// Start-up code: keeps track of the process's other files with device code, and finds the loader.
//
// This and the files that follow it are C++17, and are compiled only at a link. They keep to
// the C library, whose headers cost that link little time.

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <initializer_list>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

namespace __ptxopt_library {

// ptxopt writes these.
extern Library library __asm__("__ptxopt_library_descriptor");
extern const char loaderPath[];

// Files of earlier releases read the second distance if the note's segment is aligned to 8.
__asm__(".pushsection .note.ptxopt, \"a\", %note\n.balign 4\n.long 15, 8, 1\n"
        ".asciz \"ptxopt.library\"\n.balign 4\n"
        ".rept 2\n.long __ptxopt_library_descriptor - .\n.endr\n.popsection\n");

/// No thread may load a file, or look at the loaded ones, while it holds this.
class Lock {
public:
  Lock() { pthread_mutex_lock(&mutex); }
  ~Lock() { pthread_mutex_unlock(&mutex); }

private:
  static inline pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
};

void setReady(bool ready) {
  __atomic_store_n(&library.isReady, ready, __ATOMIC_RELEASE);
  forEachFile([](const dl_phdr_info &file) {
    if (Library *other = findLibrary(file))
      __atomic_add_fetch(&other->changes, 1, __ATOMIC_RELEASE);
    return false;
  });
}

/// Ahead of the user's constructors, which may hand objects to another file's kernels.
static __attribute__((constructor(101))) void start() { setReady(true); }

/// Grows whenever a file is loaded, unloaded, or becomes ready. It is never zero.
Word currentGeneration() {
  Word generation = __atomic_load_n(&library.changes, __ATOMIC_ACQUIRE);
  forEachFile(
      [&](const dl_phdr_info &file) { return generation += file.dlpi_adds + file.dlpi_subs; });
  return generation;
}

static const char *nameOf(const dl_phdr_info &file) {
  return *file.dlpi_name ? basename(file.dlpi_name) : program_invocation_short_name;
}

/// No kernel calls into these, and a look at each would take time.
static bool isOfSystem(const char *name) {
  for (const char *prefix :
       {"libcuda",    "libcublas",   "libcufft",  "libcurand", "libcusparse", "libcusolver",
        "libcudnn",   "libcutensor", "libcupti",  "libnccl",   "libnpp",      "libnv",
        "libc.",      "libm.",       "libdl.",    "librt.",    "libpthread.", "libgcc_s.",
        "libstdc++.", "ld-linux",    "linux-vdso"})
    if (strncmp(name, prefix, strlen(prefix)) == 0)
      return true;
  return false;
}

/// The names of sections are not loaded, so this reads the file.
static bool hasDeviceCode(const dl_phdr_info &loaded) {
  int file = open(*loaded.dlpi_name ? loaded.dlpi_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  ElfW(Ehdr) header;
  ElfW(Shdr) table;
  char names[4096];
  ssize_t size = 0;
  if (pread(file, &header, sizeof header, 0) == sizeof header &&
      pread(file, &table, sizeof table, header.e_shoff + header.e_shstrndx * sizeof table) ==
          sizeof table)
    size = pread(file, names, table.sh_size < sizeof names ? table.sh_size : sizeof names,
                 table.sh_offset);
  close(file);
  return size > 0 && memmem(names, size, ".nv_fatbin", sizeof ".nv_fatbin");
}

struct OtherFiles {
  struct File {
    char name[80];
    Extent extent;
    bool isPortable, lacksPtx, isReady;
  };
  /// Only messages need these, so further ones may be left out.
  File files[48];
  Word count;
  char ownName[80];
  bool hasPortable, hasLoader;
};

constexpr char loaderName[] = "libptxopt-loader.so";

static OtherFiles scan() {
  OtherFiles others = {};
  forEachFile([&](const dl_phdr_info &file) {
    Library *other = findLibrary(file);
    if (other == &library) {
      snprintf(others.ownName, sizeof others.ownName, "%s", nameOf(file));
      return false;
    }
    others.hasPortable |= isReady(other);
    others.hasLoader |= strcmp(nameOf(file), loaderName) == 0;
    if (others.count < sizeof others.files / sizeof *others.files &&
        (other || (!isOfSystem(nameOf(file)) && hasDeviceCode(file)))) {
      OtherFiles::File &entry = others.files[others.count++];
      entry = {{}, Extent(file), other != nullptr, other && other->lacksPtx, isReady(other)};
      snprintf(entry.name, sizeof entry.name, "%s", nameOf(file));
    }
    return false;
  });
  return others;
}

static const Loader *openLoader(const char *path, int flags = 0) {
  void *file = dlopen(path, RTLD_NOW | flags);
  void *entry = file ? dlsym(file, "ptxoptLoader") : nullptr;
  dlerror();
  return entry ? reinterpret_cast<const Loader *(*)(unsigned)>(entry)(interfaceVersion) : nullptr;
}

/// What was found in `generation`.
struct Survey {
  Word generation;
  bool hasOthers, hasPortable;
  /// Null unless some file has loaded it.
  const Loader *loader;
};

static Survey latestSurvey;
static OtherFiles latestFiles;

Survey survey() {
  Word generation = currentGeneration();
  if (Lock lock; latestSurvey.generation == generation)
    return latestSurvey;
  int error = errno;
  OtherFiles others = scan();
  const Loader *loader = others.hasLoader ? openLoader(loaderName, RTLD_NOLOAD) : nullptr;
  errno = error;
  Lock lock;
  latestFiles = others;
  return latestSurvey = {generation, others.count != 0, others.hasPortable, loader};
}

OtherFiles otherFiles() {
  Lock lock;
  return latestFiles;
}

/// Loads it, unless some file has. Null if it cannot be found.
const Loader *findLoader() {
  if (const Loader *loaded = survey().loader)
    return loaded;
  if (const char *given = secure_getenv("PTXOPT_LOADER"))
    return *given ? openLoader(given) : nullptr;
  const Loader *loader = openLoader(loaderName);
  if (!loader)
    loader = openLoader(loaderPath);
  for (const char *rest = secure_getenv("PATH"); !loader && rest && *rest;) {
    int length = strcspn(rest, ":");
    char path[4096];
    snprintf(path, sizeof path, "%.*s/../lib/%s", length, rest, loaderName);
    loader = *rest == '/' ? openLoader(path) : nullptr;
    rest += length + (rest[length] == ':');
  }
  return loader;
}

} // namespace __ptxopt_library

#pragma GCC visibility pop
