#include "ptxopt/Loader/Kernels.h"

#include "ptxopt/Loader/Answers.h"
#include "ptxopt/Loader/Binding.h"
#include "ptxopt/Loader/CudaDriver.h"
#include "ptxopt/Program/Join/GroupNames.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>
#include <mutex>

namespace ptxopt::loader {
namespace {

/// Registered with the runtime of one file. Launches and graphs may hold its kernels, and memory
/// its strings, so it stays until that file goes.
struct LinkedModule {
  std::string fatbin;
  std::vector<std::string> kernels;
  /// A byte for each.
  std::vector<char> stubs;

  const void *stubOf(StringRef kernel) const {
    auto found = llvm::lower_bound(kernels, kernel);
    return found != kernels.end() && *found == kernel ? &stubs[found - kernels.begin()] : nullptr;
  }
};

struct Outcome {
  const LinkedModule *module = nullptr;
  std::string failure;
};

void *functionOf(const Library &library, const void *stub) {
  void *function = nullptr;
  return library.calls->getFunction(&function, stub) ? nullptr : function;
}

unsigned currentGpu() {
  constexpr int majorAttribute = 75, minorAttribute = 76;
  int device = 0, major = 0, minor = 0;
  callDriver("cuCtxGetDevice", &device);
  callDriver("cuDeviceGetAttribute", &major, majorAttribute, device);
  callDriver("cuDeviceGetAttribute", &minor, minorAttribute, device);
  return 10 * major + minor;
}

/// Those that a program can set: dynamic shared memory, its share of the cache, and clusters.
void copyAttributes(const Library &library, const void *from, const void *to) {
  constexpr int dynamicSharedMemory = 8;
  for (int attribute : {dynamicSharedMemory, 9, 11, 12, 13, 14, 15}) {
    int wanted = 0, current = 0;
    if (callDriver("cuFuncGetAttribute", &wanted, attribute, functionOf(library, from)) &&
        callDriver("cuFuncGetAttribute", &current, attribute, functionOf(library, to)) &&
        wanted != current) {
      // What is left by default depends on the static shared memory, which may have grown.
      constexpr int staticSharedMemory = 1, defaultSharedMemory = 48 << 10;
      int fixed = 0;
      callDriver("cuFuncGetAttribute", &fixed, staticSharedMemory, functionOf(library, from));
      if (attribute != dynamicSharedMemory || wanted + fixed != defaultSharedMemory)
        library.calls->setAttribute(to, attribute, wanted);
    }
  }
}

/// Files that share a runtime may register their own copies of a kernel under one stub, as when
/// both hold one static library. The runtime launches one of them, with that copy's variables.
std::pair<size_t, Kernel *> findLaunchedCopy(ArrayRef<File> files, size_t own, Kernel &kernel) {
  const Library &library = *files[own].library;
  std::pair<size_t, Kernel *> found = {own, &kernel};
  for (auto [index, file] : llvm::enumerate(files))
    for (Kernel &copy : file.kernels()) {
      if (copy.stub != kernel.stub ||
          file.library->calls->getFunction != library.calls->getFunction)
        continue;
      if (!copy.hasForeignStub)
        found = {index, &copy};
      else if (functionOf(library, &copy) == functionOf(library, copy.stub))
        return {index, &copy};
    }
  return found;
}

/// A constructor may launch a kernel while its thread holds the lock of the system's loader, and
/// CUDA may wait for that lock. So the mutex guards just the tables, and threads may repeat work.
class KernelLinker {
public:
  const void *link(ArrayRef<File> files, size_t own, Kernel &launched, Word context,
                   std::string &failure) {
    auto [file, kernel] = findLaunchedCopy(files, own, launched);
    std::vector<Word> key = {context, file, kernel->unit};
    for (const File &each : files)
      key.push_back(each.library->number);
    std::optional<Outcome> outcome = lookUp(outcomes_, key);
    if (!outcome) {
      if (Error error =
              load(files, makeRequest(files, file, kernel->unit, currentGpu()), outcome.emplace()))
        outcome->failure = toString(std::move(error));
      outcome = settle(outcomes_, key, *outcome);
    }
    failure = outcome->failure;

    const Library &library = *files[file].library;
    const void *stub =
        outcome->module ? outcome->module->stubOf(nameInUnit(kernel->name)) : nullptr;
    if (stub) {
      copyAttributes(library, kernel->stub, stub);
      void *function = functionOf(library, stub);
      std::scoped_lock lock(mutex_);
      linked_[function] = {library.number, size_t(kernel - library.kernels)};
    }
    return stub;
  }

  std::optional<KernelId> identify(void *function, StringRef name, ArrayRef<File> files) {
    std::optional<KernelId> linked = lookUp(linked_, function);
    for (const File &file : files)
      for (auto [index, kernel] : llvm::enumerate(file.kernels())) {
        // To ask for its function loads a kernel.
        if (!kernel.stub || (!name.empty() && nameInUnit(name) != nameInUnit(kernel.name)))
          continue;
        if (functionOf(*file.library, kernel.stub) == function ||
            (linked && linked->file == file.library->number && linked->index == index))
          return KernelId{file.library->number, index};
      }
    return std::nullopt;
  }

private:
  template <class Key, class Value>
  std::optional<Value> lookUp(const std::map<Key, Value> &table, const Key &key) {
    std::scoped_lock lock(mutex_);
    auto found = table.find(key);
    return found == table.end() ? std::nullopt : std::optional(found->second);
  }

  /// Returns the value of the thread that came first.
  template <class Key, class Value>
  Value settle(std::map<Key, Value> &table, const Key &key, const Value &value) {
    std::scoped_lock lock(mutex_);
    return table.try_emplace(key, value).first->second;
  }

  Error load(ArrayRef<File> files, LinkRequest request, Outcome &outcome) {
    Expected<LinkAnswer> answer = findAnswer(request, llvm::nulls());
    if (!answer)
      return answer.takeError();
    if (!answer->filesWithoutPtx.empty())
      outcome.failure = llvm::formatv(
          "'{0}' has no PTX for this GPU; build it with -gencode arch=compute_{1},code=compute_{1}",
          files[*answer->filesWithoutPtx.begin()].name, request.gpu);
    if (answer->kernels.empty())
      return Error::success();
    std::optional<std::string> fatbin;
    if (Error error = binder_.bind(*answer, files, request.file).moveInto(fatbin))
      return error;
    if (!fatbin) {
      request.comparesLowHalves = false;
      return load(files, std::move(request), outcome);
    }

    const Library &library = *files[request.file].library;
    if (auto known = lookUp(modules_, {library.number, *fatbin})) {
      outcome.module = *known;
      return Error::success();
    }
    const LinkedModule &module = registerModule(library, std::move(*fatbin), answer->kernels);
    outcome.module = settle(modules_, {library.number, module.fatbin}, &module);
    return Error::success();
  }

  const LinkedModule &registerModule(const Library &library, std::string fatbin,
                                     const std::set<std::string> &kernels) {
    std::unique_lock lock(mutex_);
    LinkedModule &module =
        registered_.emplace_back(std::move(fatbin), std::vector(kernels.begin(), kernels.end()),
                                 std::vector<char>(kernels.size()));
    lock.unlock();
    auto names =
        llvm::map_to_vector(module.kernels, [](const std::string &name) { return name.c_str(); });
    library.calls->registerModule(module.fatbin.data(), names.data(), module.stubs.data(),
                                  names.size());
    return module;
  }

  std::mutex mutex_;
  Binder binder_;
  std::deque<LinkedModule> registered_;
  /// By the context, the unit and the numbers of all files.
  std::map<std::vector<Word>, Outcome> outcomes_;
  /// By the number of the file, and the fat binary.
  std::map<std::pair<Word, StringRef>, const LinkedModule *> modules_;
  std::map<void *, KernelId> linked_;
};

/// Never destroyed, since the program's destructors may launch kernels.
KernelLinker &kernelLinker() {
  static auto *linker = new KernelLinker;
  return *linker;
}

} // namespace

const void *linkKernel(Library *library, Kernel *kernel, Word context,
                       __ptxopt_library::Failure *failure) {
  std::vector<File> files = holdFiles();
  auto own = llvm::find_if(files, [&](const File &file) { return file.library == library; });
  if (own == files.end() || files.size() == 1)
    return nullptr;
  std::string text;
  const void *stub = kernelLinker().link(files, own - files.begin(), *kernel, context, text);
  std::ranges::replace(text, '\n', ' ');
  failure->text[text.copy(failure->text, sizeof failure->text - 1)] = '\0';
  return stub;
}

std::optional<KernelId> identifyKernel(void *function, ArrayRef<File> files) {
  // Early drivers cannot tell the name.
  const char *name = "";
  callDriver("cuFuncGetName", &name, function);
  return kernelLinker().identify(function, name, files);
}

} // namespace ptxopt::loader
