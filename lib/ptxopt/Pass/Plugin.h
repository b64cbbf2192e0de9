// What a pass plugin includes. A plugin is a shared library with one PTXOPT_PLUGIN in it:
//
//   PTXOPT_PLUGIN(registry) { registry.add({"name", "What it does", createPass}); }

#pragma once

#include "ptxopt/Pass/PassRegistry.h"
#include "ptxopt/version.h"

#if !_GLIBCXX_USE_CXX11_ABI || defined(_GLIBCXX_DEBUG)
#error "a ptxopt plugin needs libstdc++, with its C++11 ABI and without _GLIBCXX_DEBUG"
#endif

namespace ptxopt {

/// Changes when PluginInfo does.
inline constexpr uint32_t pluginApiVersion = 1;

/// What a plugin's `ptxoptPluginInfo()` points to. Only the first field is in every version.
struct PluginInfo {
  uint32_t apiVersion;
  /// The release whose headers the plugin was built with. The IR's layout may differ in any other.
  const char *ptxoptVersion;
  void (*registerPasses)(PassRegistry &);
};

} // namespace ptxopt

#define PTXOPT_PLUGIN(registry)                                                                    \
  static void ptxoptRegisterPasses(ptxopt::PassRegistry &);                                        \
  extern "C" __attribute__((visibility("default"))) const ptxopt::PluginInfo *ptxoptPluginInfo() { \
    static const ptxopt::PluginInfo info{ptxopt::pluginApiVersion, PTXOPT_VERSION,                 \
                                         ptxoptRegisterPasses};                                    \
    return &info;                                                                                  \
  }                                                                                                \
  static void ptxoptRegisterPasses(ptxopt::PassRegistry &(registry))
