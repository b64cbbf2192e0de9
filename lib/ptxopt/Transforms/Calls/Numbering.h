#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

/// Why the module's functions must keep their real addresses even once no call is
/// indirect. Nothing if they can be numbered.
std::optional<StringRef> whyNotNumber(const Module &module, const PassContext &context);

} // namespace ptxopt
