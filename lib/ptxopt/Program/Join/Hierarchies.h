// Tells the passes which class hierarchies each virtual call can reach.
//
// PTX does not say which line of C++ a call came from. But a function's calls through one slot are
// among those that its source has for that slot, with all that nvcc may have inlined: what the
// function names (see LoweredBodies.h), and what its callers name and may pass to it.

#pragma once

#include "ptxopt/IR/Module.h"
#include "ptxopt/Program/Join/TypeMatcher.h"

namespace ptxopt {

/// One serves all the modules that are then linked together.
class HierarchyMarker {
public:
  explicit HierarchyMarker(const TypeMatcher &matcher) : matcher_(matcher) {}

  /// Sets the `hierarchies` of the module's functions and prototypes. `types` are of its unit.
  void mark(Module &module, const DeviceTypes &types);

private:
  HierarchySet setFor(const std::string &type);

  const TypeMatcher &matcher_;
  std::map<std::string, size_t> numbers_;
  std::map<std::string, HierarchySet> ofClasses_;
};

/// The functions whose DeviceTypes::virtualCalls are of use.
std::vector<StringRef> findIndirectCallers(Module &module);

} // namespace ptxopt
