// The tokens of preprocessed CUDA source, without those of the toolkit's headers.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <vector>

namespace ptxopt {

struct SourceToken {
  /// Punctuation comes one character at a time.
  StringRef text;
  /// The file's name as the line marker spells it.
  StringRef file;
  unsigned line;
  bool isInSystemHeader;
};

class SourceTokens {
public:
  SourceTokens(StringRef source, bool withSystemHeaders);

  size_t size() const { return tokens_.size(); }
  const SourceToken &operator[](size_t index) const { return tokens_[index]; }
  /// Empty outside the source.
  StringRef at(size_t index) const { return index < size() ? tokens_[index].text : ""; }

  /// Whether `__attribute__((name))` starts there.
  bool isAttribute(size_t index, StringRef name) const {
    return at(index) == "__attribute__" && at(index + 3) == name && at(index + 4) == ")";
  }
  /// The index of the bracket that closes the one at `index`.
  size_t closing(size_t index) const;
  /// The brace that opens the body of a class or a lambda, from an index in its head. If there is
  /// none, the token that shows so.
  size_t bodyFrom(size_t index) const;

private:
  std::vector<SourceToken> tokens_;
};

} // namespace ptxopt
