// What a unit's ordinary PTX lacks of the device functions that host code may hand out.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Host/Source/DeviceSurface.h"
#include "ptxopt/IR/Module.h"

namespace ptxopt {

struct WantedFunctions {
  /// If false, the ordinary PTX has all but perhaps virtual functions.
  bool isAnyMissing = false;
  /// Whether one has no `__device__` that can be marked as used, as in the toolkit's headers.
  bool isAnyUnmarked = false;
  /// The plain names of those that the host is known to name, or that may fill a slot.
  llvm::StringSet<> names;
  /// Those of the maths library.
  std::vector<std::string> mathFunctions = {};
};

WantedFunctions findWantedFunctions(const HostProgram &host, const DeviceSurface &surface,
                                    Module &stock);

/// Sets HostFunction::isDeclaredForDevice.
void markDeclaredForDevice(HostProgram &host, const DeviceSurface &surface);

/// In an object, a virtual function that calls nothing but `exit` looks like a stub. It is none
/// unless the source has a function of its name for the device alone.
void unmarkFalseStubs(HostProgram &host, const SourceTokens &tokens);

/// Whether the host builds objects of a class with device functions, and `stock` does not.
bool hasClassOnlyOnHost(const HostProgram &host, const Module &stock);

} // namespace ptxopt
