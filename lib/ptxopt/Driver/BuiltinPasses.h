#pragma once

#include "ptxopt/Pass/Pipeline.h"

namespace ptxopt {

/// The registry of all the passes that ship with ptxopt.
const PassRegistry &builtinPasses();

/// Parses the values of all the `-pass=` options, in order. None gives an empty pipeline.
Expected<Pipeline> parsePipeline(ArrayRef<std::string> texts,
                                 const PassRegistry &registry = builtinPasses());

} // namespace ptxopt
