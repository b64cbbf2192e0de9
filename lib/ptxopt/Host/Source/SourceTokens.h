// The tokens of preprocessed CUDA source.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <map>
#include <string>
#include <vector>

namespace ptxopt {

struct SourceToken {
  /// Punctuation comes one character at a time.
  StringRef text;
  /// The file's name as the line marker spells it.
  StringRef file;
  unsigned line;
  bool isInSystemHeader;
  /// The index of a bracket's other half. Any other token is its own partner.
  uint32_t partner = 0;
  /// The index of the brace that it lies in, or SourceTokens::none.
  uint32_t brace = 0;
};

/// Text to add to the source, by where it goes.
using Insertions = std::multimap<const char *, std::string>;

class SourceTokens {
public:
  static constexpr uint32_t none = ~0U;

  /// If the toolkit's headers are read, they count as system headers.
  enum class Toolkit : uint8_t { Skip, Read };

  /// `source` must outlive this.
  explicit SourceTokens(StringRef source, Toolkit toolkit = Toolkit::Skip);

  size_t size() const { return tokens_.size(); }
  const SourceToken &operator[](size_t index) const { return tokens_[index]; }
  /// Empty outside the source.
  StringRef at(size_t index) const { return index < size() ? tokens_[index].text : ""; }

  bool isWord(size_t index) const;
  /// Whether these tokens start there.
  bool isSpelt(size_t index, ArrayRef<StringRef> texts) const;
  /// Whether any of the words lies from `start` to just before `end`.
  bool holdsWord(size_t start, size_t end, ArrayRef<StringRef> words) const;
  /// The tokens of such a range, each followed by a space.
  std::string spell(size_t start, size_t end) const;
  /// Whether `__attribute__((name))` starts there.
  bool isAttribute(size_t index, StringRef name) const {
    return at(index) == "__attribute__" && at(index + 3) == name && at(index + 4) == ")";
  }
  /// Whether it starts anywhere from `start` to just before `end`.
  bool hasAttribute(size_t start, size_t end, StringRef name) const;
  /// The index of the bracket that closes the one at `index`. For any other token, `index`.
  size_t closing(size_t index) const {
    return index < size() ? std::max<size_t>(index, tokens_[index].partner) : index;
  }
  /// The brace that opens the body of a class or a lambda, from an index in its head. If there is
  /// none, the token that shows so.
  size_t bodyFrom(size_t index) const;
  /// The first token of the statement or declaration that holds this one.
  size_t statementStart(size_t index) const;
  /// And its semicolon, or the bracket that closes what it lies in.
  size_t statementEnd(size_t index) const;

  std::string edited(const Insertions &insertions, StringRef prologue = {}) const;

private:
  StringRef source_;
  std::vector<SourceToken> tokens_;
};

/// With no links and no dots, or as it is if there is no such file.
std::string realPath(StringRef path);

} // namespace ptxopt
