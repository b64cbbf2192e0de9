#include "ptxopt/Pass/PluginLoader.h"

#include "ptxopt/Pass/Plugin.h"

#include "llvm/ADT/StringExtras.h"

#include <dlfcn.h>

namespace ptxopt {

Error loadPlugin(StringRef path, PassRegistry &registry) {
  auto fail = [&](const Twine &reason) {
    return makeError("cannot load the plugin '" + path + "': " + reason);
  };
  // A bare name means a file here, and not one on the library path. Unlike llvm::DynamicLibrary,
  // this binds at once, so that a missing symbol is an error now and no crash later.
  std::string file = ((path.contains('/') ? "" : "./") + path).str();
  void *library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    StringRef reason = dlerror();
    reason.consume_front(file + ": ");
    return fail(reason + (reason.starts_with("undefined symbol")
                              ? "; was it built for ptxopt " PTXOPT_VERSION "?"
                              : ""));
  }
  auto *entry = reinterpret_cast<const PluginInfo *(*)()>(dlsym(library, "ptxoptPluginInfo"));
  const PluginInfo *info = entry ? entry() : nullptr;
  if (!info)
    return fail("it has no PTXOPT_PLUGIN");
  if (info->apiVersion != pluginApiVersion)
    return fail("its entry point has version " + Twine(info->apiVersion) + ", and ptxopt takes " +
                Twine(pluginApiVersion));
  if (StringRef(info->ptxoptVersion) != PTXOPT_VERSION)
    return fail(Twine("it was built for ptxopt ") + info->ptxoptVersion +
                "; build it again for " PTXOPT_VERSION);

  PassRegistry added;
  info->registerPasses(added);
  for (const PassInfo &pass : added.passes()) {
    if (pass.name.empty() || !llvm::isAlpha(pass.name.front()) || pass.name == "all" ||
        !llvm::all_of(pass.name, [](char c) { return llvm::isAlnum(c) || c == '-' || c == '_'; }))
      return fail("'" + pass.name + "' cannot be the name of a pass");
    if (!registry.add(pass))
      return fail("there is already a pass named '" + pass.name + "'");
  }
  return Error::success();
}

} // namespace ptxopt
