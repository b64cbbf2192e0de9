// Cuts PTX text into the tokens that grammar/PtxLexer.g4 defines.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <string>

namespace ptxopt::parse {

namespace token {
enum Kind : size_t {
  /// ANTLR's value for the end of the input.
  END = ~size_t(0),
#include "TokenKinds.inc"
};
} // namespace token

struct Token {
  size_t kind = token::END;
  /// Points into the source.
  StringRef text;
};

/// Stops parsing. It never leaves this layer.
struct ParseError {
  const char *position;
  std::string message;
};

[[noreturn]] void fail(const char *position, const Twine &message);
[[noreturn]] inline void fail(const Token &token, const Twine &message) {
  fail(token.text.begin(), message);
}

/// The value of an INTEGER token, which must not exceed `limit`.
uint64_t integerValue(const Token &token, uint64_t limit = ~uint64_t(0));

class Scanner {
public:
  explicit Scanner(StringRef text) : next_(text.begin()), end_(text.end()) {}

  Token scan();

private:
  const char *next_;
  const char *end_;
};

} // namespace ptxopt::parse
