#pragma once

#include "ptxopt/Pass/Pipeline.h"

namespace ptxopt {

/// The registry of all the passes that ship with ptxopt.
const PassRegistry &builtinPasses();

/// Those and the passes of the plugins. The registry lasts as long as the process.
Expected<const PassRegistry &> passesWithPlugins(ArrayRef<std::string> paths);

/// Parses the values of all the `-pass=` options, in order. None gives an empty pipeline.
Expected<Pipeline> parsePipeline(ArrayRef<std::string> texts,
                                 const PassRegistry &registry = builtinPasses());

} // namespace ptxopt
