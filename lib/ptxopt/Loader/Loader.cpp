// libptxopt-loader.so: what the start-up code loads once a kernel may need another file's code.

#include "ptxopt/Loader/Graphs.h"
#include "ptxopt/Loader/Kernels.h"
#include "ptxopt/Toolchain/Interrupts.h"

extern "C" [[gnu::visibility("default")]] const __ptxopt_library::Loader *
ptxoptLoader(unsigned version) {
  using namespace ptxopt::loader;
  static const __ptxopt_library::Loader loader = [] {
    ptxopt::leaveSignalsToHost();
    return __ptxopt_library::Loader{linkKernel,       graphInstantiated, graphUpdated,
                                    graphNodeChanged, refreshGraph,      executableDestroyed,
                                    takesGraph};
  }();
  return version == __ptxopt_library::interfaceVersion ? &loader : nullptr;
}
