// Start-up code: after a kernel has ended in an illegal address, says if that was host memory.
//
// Only the host can tell, so it reads the notes that kernels have left (see AccessNotes.h). This
// file is C++17, and is compiled only at a link.

#include <atomic>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>

extern "C" void __cudaRegisterManagedVar(void **, void *, const char *, const char *, int, size_t,
                                         int, int);

#pragma GCC visibility push(hidden)

namespace __ptxopt_faults {

using Word = unsigned long;

/// As in AccessNotes.cpp.
constexpr Word signature = 0x7365746f6e787470, noteCount = 4096, addressBits = 47;
constexpr int illegalAddress = 700;

struct Notes {
  const char *name;
  size_t size;
  /// The runtime sets this when it loads the module.
  const Word *words;
};

// ptxopt writes these. The list ends with a null name.
extern Notes allNotes[];
extern const bool isProgram, hasManagedHeap;

template <class... Arguments> static int askDriver(const char *name, Arguments... arguments) {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  auto *function = reinterpret_cast<int (*)(Arguments...)>(driver ? dlsym(driver, name) : nullptr);
  return function ? function(arguments...) : -1;
}

struct Mapping {
  bool isReadable = false;
  char name[64] = {};

  bool isNamed(const char *start) const { return !std::strncmp(name, start, std::strlen(start)); }
};

static Mapping mappingOf(Word address) {
  Mapping mapping;
  std::FILE *maps = std::fopen("/proc/self/maps", "re");
  if (!maps)
    return mapping;
  char line[4352], access[5];
  for (Word begin = 0, end = 0; end <= address && std::fgets(line, sizeof line, maps);) {
    Mapping next;
    // NOLINTNEXTLINE(cert-err34-c,bugprone-unchecked-string-to-number-conversion)
    if (std::sscanf(line, "%lx-%lx %4s %*s %*s %*s %63s", &begin, &end, access, next.name) >= 3 &&
        begin <= address && address < end) {
      mapping = next;
      mapping.isReadable = access[0] == 'r';
    }
  }
  std::fclose(maps);
  return mapping;
}

/// Returns whether the address is host memory that the GPU was not given.
static bool explain(Word address, const char *access) {
  constexpr int memoryTypeAttribute = 2;
  int type = 0;
  if (askDriver("cuPointerGetAttribute", &type, memoryTypeAttribute, address) == 0 && type)
    return false;
  Mapping mapping = mappingOf(address);
  if (!mapping.isReadable || mapping.isNamed("/dev/"))
    return false;
  bool isHeap = !mapping.isNamed("[stack") && !mapping.isNamed("/");
  const char *kind = isHeap ? "the heap" : mapping.isNamed("/") ? "static data" : "the stack";
  std::fflush(stdout);
  std::fprintf(stderr,
               "ptxopt: %s uses %#lx, which is host memory (%s) that this GPU cannot reach; "
               "allocate it with cudaMallocManaged, or copy it to the device%s\n",
               access, address, kind,
               !isHeap          ? ""
               : hasManagedHeap ? "; managed-heap serves only operator new"
                                : ", or build with -pass=portable-calls:managed-heap");
  return true;
}

static bool explain(const Notes &notes) {
  // After a reset, the pointer stays as it was until the module is loaded again.
  if (!mappingOf(reinterpret_cast<Word>(notes.words)).isReadable || notes.words[0] != signature)
    return false;
  for (Word index = 1; index <= noteCount; ++index) {
    Word note = notes.words[index], text = note >> addressBits;
    if (text && text < notes.size / sizeof(Word) &&
        explain(note - (text << addressBits), reinterpret_cast<const char *>(notes.words + text)))
      return true;
  }
  for (Word index = 1 + noteCount; index + 1 < notes.size / sizeof(Word);) {
    const auto *text = reinterpret_cast<const char *>(notes.words + index + 1);
    if (notes.words[index] && explain(notes.words[index], text))
      return true;
    index += 2 + std::strlen(text) / sizeof(Word);
  }
  return false;
}

static void report(int error) {
  constexpr int readsPageableMemory = 88;
  static std::atomic<bool> isReported;
  int readsAll = 0;
  if (error != illegalAddress || isReported)
    return;
  askDriver("cuDeviceGetAttribute", &readsAll, readsPageableMemory, 0);
  for (const Notes *notes = allNotes; !readsAll && !isReported && notes->name; ++notes)
    isReported = explain(*notes);
}

/// For a program that does not look at its errors.
struct LastCheck {
  ~LastCheck() { report(askDriver("cuStreamQuery", nullptr)); }
};

void registerNotes(void **module, Notes &notes) {
  __cudaRegisterManagedVar(module, static_cast<void *>(&notes.words), notes.name, notes.name, 0,
                           notes.size, 0, 0);
  // Unlike an `atexit` handler it runs before CUDA shuts down. It would keep a library loaded.
  if (isProgram) {
    static thread_local LastCheck check;
  }
}

} // namespace __ptxopt_faults

// The linker sends these calls here. A program makes one of them before it aborts.
extern "C" {
__attribute__((visibility("default"))) const char *__real_cudaGetErrorName(int);
__attribute__((visibility("default"))) const char *__real_cudaGetErrorString(int);

__attribute__((weak)) const char *__wrap_cudaGetErrorName(int error) {
  __ptxopt_faults::report(error);
  return __real_cudaGetErrorName(error);
}
__attribute__((weak)) const char *__wrap_cudaGetErrorString(int error) {
  __ptxopt_faults::report(error);
  return __real_cudaGetErrorString(error);
}
}

#pragma GCC visibility pop
