// The names that keep the symbols of several units, or of several files, apart in one module.

#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"

namespace ptxopt {

inline constexpr llvm::StringLiteral ownerMark = "$$$";

/// A name that no other owner in a group has.
inline std::string nameInGroup(llvm::StringRef name, size_t owner) {
  return (name + ownerMark + llvm::Twine(owner)).str();
}

/// What that was made from. Any other name stays as it is.
inline llvm::StringRef nameInUnit(llvm::StringRef name) { return name.split(ownerMark).first; }

} // namespace ptxopt
