// Chooses symbols by the names that a user would write.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/GlobPattern.h"

#include <deque>

namespace ptxopt {

/// A set of glob patterns. One of them must match all of the mangled name, of the demangled name,
/// or of the qualified name alone: `_ZN2ns1fIiEEvT_`, `void ns::f<int>(int)`, `ns::f<int>` or
/// `ns::f`. The scopes that the compiler invents for file-local symbols are left out.
class NameFilter {
public:
  NameFilter() = default;
  NameFilter(const NameFilter &) = delete;
  NameFilter &operator=(const NameFilter &) = delete;

  Error add(StringRef pattern);
  bool empty() const { return patterns_.empty(); }
  /// An empty filter accepts every name.
  bool accepts(StringRef mangledName) const;

private:
  /// A GlobPattern refers to its text.
  std::deque<std::string> texts_;
  std::vector<llvm::GlobPattern> patterns_;
};

} // namespace ptxopt
