#pragma once

#include "ptxopt/Pass/PassRegistry.h"

namespace ptxopt {

/// Adds the passes of the plugin at `path`, which stays loaded until the process ends.
Error loadPlugin(StringRef path, PassRegistry &registry);

} // namespace ptxopt
