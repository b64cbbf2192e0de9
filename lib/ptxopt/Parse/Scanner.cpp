#include "ptxopt/Parse/Scanner.h"

#include "ptxopt/IR/Symbol.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt::parse {
namespace {

constexpr uint8_t noToken = 0;
constexpr uint8_t skippedToken = 0xff;
constexpr unsigned startState = 1;

#include "LexerTable.inc"

[[noreturn]] void failAtCharacter(const char *position) {
  if (*position == '\0')
    fail(position, "unexpected NUL byte; if the file is UTF-16, it needs a byte order mark");
  if (llvm::isPrint(*position))
    fail(position, "unexpected character '" + Twine(*position) + "'");
  fail(position, "unexpected byte 0x" + llvm::toHex(StringRef(position, 1)));
}

/// The longest token at the start of `text`, where the automaton ran past its end.
std::pair<uint8_t, const char *> backUp(StringRef text) {
  std::pair<uint8_t, const char *> longest{noToken, nullptr};
  unsigned state = startState;
  for (const char &c : text) {
    state = transitions[state][static_cast<uint8_t>(c)];
    if (accepted[state] != noToken)
      longest = {accepted[state], &c + 1};
  }
  if (longest.first == noToken)
    failAtCharacter(text.begin());
  return longest;
}

} // namespace

void fail(const char *position, const Twine &message) { throw ParseError{position, message.str()}; }

uint64_t integerValue(const Token &token, uint64_t limit) {
  StringRef digits = token.text;
  digits.consume_back("U");
  uint64_t value = 0;
  if (digits == "WARP_SZ") {
    value = 32;
  } else if (digits.size() < 19 && digits[0] != '0') {
    for (char digit : digits)
      value = value * 10 + (digit - '0');
  } else if (digits.getAsInteger(0, value)) {
    bool isBadOctal = digits[0] == '0' && llvm::isDigit(digits[1]) &&
                      digits.find_first_of("89") != StringRef::npos;
    fail(token, isBadOctal ? "a number that starts with 0 is octal, and has no digit 8 or 9"
                           : "this number does not fit in 64 bits");
  }
  if (value > limit)
    fail(token, "this number is larger than " + Twine(limit));
  return value;
}

Token Scanner::scan() {
  while (next_ != end_) {
    const char *start = next_, *position = next_;
    unsigned state = startState;
    for (; position != end_; ++position) {
      unsigned following = transitions[state][static_cast<uint8_t>(*position)];
      if (!following)
        break;
      state = following;
    }
    uint8_t kind = accepted[state];
    if (kind == noToken)
      std::tie(kind, position) = backUp({start, size_t(position - start)});
    next_ = position;
    if (kind == skippedToken)
      continue;
    if (size_t(position - start) > Symbol::maxNameLength && kind != token::OPEN_COMMENT)
      fail(start, "this token is longer than " + Twine(Symbol::maxNameLength) + " bytes");
    return {kind, {start, size_t(position - start)}};
  }
  return {token::END, {end_, 0}};
}

} // namespace ptxopt::parse
