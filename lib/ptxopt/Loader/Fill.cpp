// Fills the cache ahead of time. What a name means depends on how the files are loaded, so
// ptxopt-link starts the real program with this library preloaded, and this runs in place of
// `main`.

#include "ptxopt/Loader/Answers.h"
#include "ptxopt/Program/Libraries/FillSettings.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Toolchain/DiskCache.h"

#include "llvm/ADT/StringExtras.h"

#include <dlfcn.h>
#include <unistd.h>

namespace ptxopt::loader {

/// Returns whether there was anything to link.
static Expected<bool> linkAll(ArrayRef<unsigned> gpus) {
  std::vector<File> files = holdFiles();
  for (auto [index, file] : llvm::enumerate(files)) {
    std::set<Word> units;
    for (const Kernel &kernel : file.kernels())
      units.insert(kernel.unit);
    for (unsigned gpu : files.size() > 1 ? gpus : ArrayRef<unsigned>()) {
      size_t count = 0;
      for (Word unit : units) {
        LinkRequest request = makeRequest(files, index, unit, gpu);
        Expected<LinkAnswer> answer = findAnswer(request, llvm::errs());
        if (!answer)
          return answer.takeError();
        if (!answer->filesWithoutPtx.empty())
          return makeError({files[*answer->filesWithoutPtx.begin()].name},
                           "it has no PTX for sm_" + Twine(gpu));
        if (std::optional<DiskCache> cache = DiskCache::open();
            !cache || !cache->recall(request.cacheKey()))
          return makeError("cannot write to the cache; set PTXOPT_CACHE_DIR to a folder with room");
        count += answer->kernels.size();
      }
      if (!units.empty())
        llvm::outs() << file.name << ": " << count << " of " << file.kernels().size()
                     << " open kernels linked for sm_" << gpu << ", among " << files.size()
                     << " files\n";
    }
  }
  return files.size() > 1;
}

static Error fillCache(ArrayRef<char *> plugins) {
  std::vector<unsigned> gpus;
  for (StringRef gpu : llvm::split(std::getenv(fill::gpus), ','))
    gpu.getAsInteger(10, gpus.emplace_back());
  unsetenv(fill::gpus);

  // The program may launch kernels between one plugin and the next.
  bool hasLinked = false;
  for (size_t count = 0; count <= plugins.size(); ++count) {
    if (count &&
        !dlopen(plugins[count - 1], RTLD_NOW | (std::getenv(fill::isGlobal) ? RTLD_GLOBAL : 0)))
      return makeError(dlerror());
    if (Error error = linkAll(gpus).moveInto(hasLinked))
      return error;
  }
  return hasLinked ? Error::success()
                   : makeError("there is nothing to link: fewer than two of the files were built "
                               "with portable-calls and with PTX");
}

static int fillMain(int argc, char **argv, char **) {
  int status = DiagnosticEngine::printing("ptxopt-link").report(fillCache({argv + 1, argv + argc}));
  llvm::outs().flush();
  // The program's destructors may rely on what its own `main` does.
  _exit(status);
}

} // namespace ptxopt::loader

using Main = int (*)(int, char **, char **);

/// It takes the C library's place only if this library is preloaded.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::visibility("default")]] int __libc_start_main(Main main, int argc, char **argv,
                                                                void *start, void *end,
                                                                void *loaderEnd, void *stack) {
  auto *next =
      reinterpret_cast<decltype(&__libc_start_main)>(dlsym(RTLD_NEXT, "__libc_start_main"));
  return next(std::getenv(ptxopt::fill::gpus) ? ptxopt::loader::fillMain : main, argc, argv, start,
              end, loaderEnd, stack);
}
// NOLINTEND(bugprone-reserved-identifier)
