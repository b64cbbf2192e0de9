// What each function of a .cudafe1.gpu file names, and so what nvcc may have built into it.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"

#include <optional>

namespace ptxopt {

using Tokens = ArrayRef<StringRef>;

bool isWordCharacter(char c);
/// The index of the bracket that closes the first token, or the last index.
size_t closing(Tokens tokens);

class LoweredBodies {
public:
  explicit LoweredBodies(Tokens tokens);

  bool has(StringRef name) const { return bodies_.contains(name); }
  /// That of a function, or a variable's initializer. A word may have some that are not its own.
  ArrayRef<Tokens> of(StringRef name) const { return bodies_.at(name); }

  /// The function, and all with a body that it names, directly or not. Nothing if nvcc may find
  /// other code from there: it replaces a `__shared__` variable with the only value ever stored.
  std::optional<llvm::SetVector<StringRef>> namedFrom(StringRef function) const;

private:
  llvm::StringMap<SmallVector<Tokens, 1>> bodies_;
  /// For each static `__shared__` variable, how many bodies name it.
  llvm::StringMap<unsigned> sharedUsers_;
};

} // namespace ptxopt
