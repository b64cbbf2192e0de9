// Edits `dynamic_cast` and `typeid` out of device code, where cicc rejects them. Each becomes a
// search of a table that the link supplies (see Analysis/TypeQueries.h).

#pragma once

#include "ptxopt/Host/Source/SourceTokens.h"

#include <set>

namespace ptxopt {

/// A quick test of preprocessed source, which passes over the standard library.
bool mayUseTypeOperators(StringRef source);

/// Text for SourceTokens::edited.
struct Additions {
  Insertions insertions;
  std::string prologue;
};

class TypeOperators {
public:
  /// `isConstexprOnDevice` is --expt-relaxed-constexpr.
  TypeOperators(const SourceTokens &tokens, bool isConstexprOnDevice);

  bool empty() const { return places_.empty(); }

  /// Only a compiler can tell whether the operand of a `typeid` is a type. This source has an error
  /// for each that is, in the file `probeFile`. It is empty if there is nothing to ask.
  std::string probe() const;
  static constexpr llvm::StringLiteral probeFile = "ptxopt-typeid";

  /// `typeLines` are the lines of those errors.
  Additions replace(const std::set<unsigned> &typeLines) const;

private:
  const SourceTokens &tokens_;
  /// The operators' tokens.
  std::vector<size_t> places_;
};

} // namespace ptxopt
