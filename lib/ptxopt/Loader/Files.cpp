#include "ptxopt/Loader/Files.h"

#include "llvm/ADT/STLExtras.h"

#include <atomic>
#include <cerrno>
#include <dlfcn.h>

namespace ptxopt::loader {

static std::vector<File> listFiles() {
  std::vector<File> files;
  __ptxopt_library::forEachFile([&](const dl_phdr_info &file) {
    if (Library *library = __ptxopt_library::findLibrary(file);
        isReady(library) && library->recordSize)
      files.push_back({library, file.dlpi_name, __ptxopt_library::Extent(file)});
    return false;
  });
  return files;
}

std::vector<File> holdFiles() {
  // This waits for a thread that is loading or unloading the file, so the list is made again.
  std::vector<File> held = listFiles();
  for (File &file : held)
    if (void *handle =
            dlopen(file.name.empty() ? nullptr : file.name.c_str(), RTLD_LAZY | RTLD_NOLOAD))
      file.hold.reset(handle, dlclose);
  std::vector<File> files = listFiles();
  for (File &file : files)
    for (const File &other : held)
      if (other.name == file.name)
        file.hold = other.hold;
  llvm::erase_if(files, [](const File &file) { return !file.hold; });

  static std::atomic<Word> count;
  for (File &file : files) {
    if (file.name.empty())
      file.name = program_invocation_name;
    if (Word none = 0; !std::atomic_ref(file.library->number))
      std::atomic_ref(file.library->number).compare_exchange_strong(none, ++count);
  }
  std::ranges::stable_sort(files, {}, &File::record);
  return files;
}

} // namespace ptxopt::loader
