// Versions of the instruction set, and GPU architectures.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <compare>
#include <optional>
#include <string>

namespace ptxopt {

struct PtxVersion {
  unsigned major = 0;
  unsigned minor = 0;

  auto operator<=>(const PtxVersion &) const = default;
};

/// The version that the ISA table describes in full.
inline constexpr PtxVersion describedPtxVersion{9, 0};

/// An architecture such as sm_90 or sm_100a. The set of numbers is open.
struct Architecture {
  unsigned number = 0;
  /// 'a', 'f' or 0.
  char suffix = 0;

  /// Takes "sm_90a" and "compute_90a".
  static std::optional<Architecture> parse(StringRef text);
  /// As in "sm_90a".
  std::string name() const;
  /// Whether ptxas can build PTX for this target into code for `gpu`.
  bool canAssembleFor(Architecture gpu) const;

  auto operator<=>(const Architecture &) const = default;
};

} // namespace ptxopt
