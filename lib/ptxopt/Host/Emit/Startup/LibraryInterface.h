// How programs, shared libraries and libptxopt-loader.so find and call one another.
//
// This is version 1, which users' files hold, so nothing in it may change. A later version gets a
// note of another type beside this one. The file is part of the start-up code, and of the loader.

// NOLINTBEGIN(bugprone-reserved-identifier)
#ifndef __PTXOPT_LIBRARY_INTERFACE_H
#define __PTXOPT_LIBRARY_INTERFACE_H

#include <link.h>

#pragma GCC visibility push(hidden)

namespace __ptxopt_library {

using Word = unsigned long;

constexpr unsigned interfaceVersion = 1;
constexpr char noteName[] = "ptxopt.library";

/// One of LibraryRecord::symbols.
struct Symbol {
  void *const *address;
  /// Where among the unique addresses it lies, if no file defines it.
  Word spare;
};

struct Route;

/// One that may need the code of another file.
struct Kernel {
  const char *name;
  Word unit;
  /// By which the host launches it. Null until it is registered.
  const void *stub;
  /// Whether that lies in another file. The kernel is then registered under its own address too.
  bool hasForeignStub;
  Route *routes;
};

/// What a file does for others. It may have a CUDA runtime of its own, which only it can call.
struct Calls {
  bool (*hasKernel)(const void *stubOrHandle);
  /// What to launch in place of one of its kernels, in the current context.
  const void *(*route)(const void *stubOrHandle);
  /// The first of the unit's places, in the current context.
  bool (*readPlaces)(Word unit, Word *places, Word count);
  /// The beginning and the end of each of HostValue::Range.
  void (*readRanges)(Word *bounds);
  /// Each kernel gets one of the bytes at `stubs` for its stub. All must last as long as the file.
  void (*registerModule)(const void *fatbin, const char *const *kernels, const char *stubs,
                         Word count);
  /// cudaGetFuncBySymbol and cudaFuncSetAttribute. The first is the same for one runtime.
  int (*getFunction)(void **function, const void *stub);
  int (*setAttribute)(const void *stub, int attribute, int value);
};

struct Library {
  /// Its LibraryRecord. The size is zero if it has no PTX.
  const char *record;
  Word recordSize;
  bool lacksPtx;
  const Symbol *symbols;
  Word symbolCount;
  const void *unique;
  Kernel *kernels;
  Word kernelCount;
  const Calls *calls;

  /// Whether others may use it: from its first constructor until its modules are unregistered.
  bool isReady;
  /// Each other file adds one here when that changes.
  Word changes;
  /// The loader's number for it, which tells it from an earlier load of the same file.
  Word number;
};

struct Failure {
  char text[400];
};

/// What `ptxoptLoader(interfaceVersion)` returns. Graphs are those of the driver and the runtime.
struct Loader {
  /// The stub of the kernel as it is linked with all files. Null if that would change nothing. If
  /// some file could not be linked, it also says why.
  const void *(*link)(Library *library, Kernel *kernel, Word context, Failure *failure);

  void (*graphInstantiated)(void *executable, void *graph);
  void (*graphUpdated)(void *executable, void *graph);
  /// `parameters` are a cudaKernelNodeParams. They are null if the node has changed in another way.
  void (*graphNodeChanged)(void *executable, void *node, const void *parameters, Library *caller);
  /// Comes before a launch. `generation` changes whenever the loaded files may have.
  void (*refreshGraph)(void *executable, Word generation);
  void (*executableDestroyed)(void *executable);
  /// Whether the loader needs a graph that the program would destroy, and will do that itself.
  bool (*takesGraph)(void *graph);
};

/// The note has the version for its type, and holds the 32-bit distance from its
/// contents to the Library. Null if the file has no such note.
inline Library *findLibrary(const dl_phdr_info &file) {
  for (const ElfW(Phdr) *segment = file.dlpi_phdr; segment != file.dlpi_phdr + file.dlpi_phnum;
       ++segment) {
    if (segment->p_type != PT_NOTE)
      continue;
    // mold puts notes of several alignments into one segment, so their sizes do not lead from one
    // to the next.
    constexpr Word headSize = (sizeof(ElfW(Nhdr)) + sizeof noteName + 3) & ~3;
    Word at = file.dlpi_addr + segment->p_vaddr;
    for (Word end = at + segment->p_memsz; at + headSize < end; at += 4) {
      const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(at);
      Word contents = at + headSize;
      if (note->n_type == interfaceVersion && note->n_namesz == sizeof noteName &&
          __builtin_memcmp(note + 1, noteName, sizeof noteName) == 0)
        return reinterpret_cast<Library *>(contents + *reinterpret_cast<const int *>(contents));
    }
  }
  return nullptr;
}

inline bool isReady(const Library *library) {
  return library && __atomic_load_n(&library->isReady, __ATOMIC_ACQUIRE);
}

/// The addresses that a file takes.
struct Extent {
  Word begin = ~Word(0), end = 0;

  explicit Extent(const dl_phdr_info &file) {
    for (const ElfW(Phdr) *segment = file.dlpi_phdr; segment != file.dlpi_phdr + file.dlpi_phnum;
         ++segment)
      if (segment->p_type == PT_LOAD) {
        Word first = file.dlpi_addr + segment->p_vaddr;
        begin = first < begin ? first : begin;
        end = first + segment->p_memsz > end ? first + segment->p_memsz : end;
      }
  }
  Extent() = default;

  bool holds(Word address) const { return begin <= address && address < end; }
};

/// `visit` returns whether to stop. No file is unloaded meanwhile.
template <class Visit> void forEachFile(Visit visit) {
  dl_iterate_phdr([](dl_phdr_info *file, size_t,
                     void *data) -> int { return (*static_cast<Visit *>(data))(*file); },
                  &visit);
}

} // namespace __ptxopt_library

#pragma GCC visibility pop

#endif
// NOLINTEND(bugprone-reserved-identifier)
