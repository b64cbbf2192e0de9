#include "ptxopt/Driver/BuiltinPasses.h"

#include "ptxopt/Pass/PluginLoader.h"
#include "ptxopt/Transforms/Passes.h"

#include "llvm/ADT/StringExtras.h"

#include <mutex>

namespace ptxopt {

const PassRegistry &builtinPasses() {
  static const PassRegistry registry = [] {
    PassRegistry passes;
#define PTXOPT_PASS(NAME, FACTORY, DESCRIPTION, ...)                                               \
  passes.add({.name = NAME, .description = DESCRIPTION, .create = FACTORY, __VA_ARGS__});
#include "ptxopt/Transforms/Passes.def"
    return passes;
  }();
  return registry;
}

Expected<const PassRegistry &> passesWithPlugins(ArrayRef<std::string> paths) {
  if (paths.empty())
    return builtinPasses();
  static std::mutex mutex;
  static std::map<std::vector<std::string>, PassRegistry> registries;
  std::lock_guard lock(mutex);
  if (auto found = registries.find(paths); found != registries.end())
    return found->second;

  PassRegistry registry = builtinPasses();
  for (auto [index, path] : llvm::enumerate(paths))
    if (!llvm::is_contained(paths.take_front(index), path))
      if (Error error = loadPlugin(path, registry))
        return error;
  return registries[paths] = std::move(registry);
}

Expected<Pipeline> parsePipeline(ArrayRef<std::string> texts, const PassRegistry &registry) {
  if (texts.empty())
    return Pipeline();
  return Pipeline::parse(llvm::join(texts, ","), registry);
}

} // namespace ptxopt
