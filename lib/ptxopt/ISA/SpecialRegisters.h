// The predefined, read-only registers such as %tid and %clock.

#pragma once

#include "ptxopt/ISA/Types.h"

namespace ptxopt {

struct SpecialRegisterInfo {
  Type type;
  /// Whether it has the components .x, .y, .z and .w.
  bool isVector;
  /// Whether two reads by one thread can differ, as for %clock and %smid.
  bool isVolatile;
  /// Whether the threads of a warp all read one value, as for %ctaid.
  bool isSameInWarp = false;
};

/// `name` has no component: "%tid", "%envreg3". Covers old PTX too.
std::optional<SpecialRegisterInfo> lookUpSpecialRegister(StringRef name);

} // namespace ptxopt
