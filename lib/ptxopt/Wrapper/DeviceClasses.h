// Finds the definitions of classes whose virtual functions the device may call.

#pragma once

#include "ptxopt/Wrapper/SourceTokens.h"

namespace ptxopt {

struct ClassDefinition {
  StringRef name;
  /// The index of its opening brace.
  size_t body;
};

/// Those with a base or a virtual function, that have a `__device__` member or inherit one.
std::vector<ClassDefinition> findDeviceClasses(const SourceTokens &tokens);

} // namespace ptxopt
