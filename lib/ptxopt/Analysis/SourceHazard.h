// A fault that nvcc lets through, and of which the PTX shows nothing. Host/Hazards finds them in a
// unit's source.

#pragma once

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

struct SourceHazard {
  enum class Kind : uint8_t {
    /// Device code calls a function that has only a host version.
    HostCall,
    /// A kernel is given a pointer to such a function.
    HostTarget,
    HostMemory,
    /// An instance of a kernel template that only the host side has.
    HostKernel,
    SlicedCopy,
    /// A class that has other data members on the device.
    Layout,
  };

  Kind kind;
  Location use;
  std::string message;
  /// Points to the definition at fault.
  Diagnostic note;
  /// Of HostMemory: whether it comes from `operator new`, so that a managed heap cures it.
  bool isFromNew = false;
  /// Whether the passes have seen it already, for another architecture of the unit.
  bool isRepeated = false;
};

} // namespace ptxopt
