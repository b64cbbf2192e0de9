// Reads simple declarations and argument lists from tokens.

#pragma once

#include "ptxopt/Host/Source/Definitions.h"

#include <optional>

namespace ptxopt {

/// From the first token to just past the last.
using TokenRange = std::pair<size_t, size_t>;

struct Declaration {
  enum Form : uint8_t { Object, Array, Pointer, Reference, Function };

  /// The indices of its first token and of its name.
  size_t start, name;
  Form form;
  /// The last word of its type, without template arguments.
  size_t type;
  bool isParameter, isMember;
  /// What follows an `=`. Empty if there is none.
  TokenRange initializer;
};

/// The declaration whose name is at `name`, if it is one.
std::optional<Declaration> readDeclaration(const SourceTokens &tokens, size_t name);
/// The nearest declaration of the word at `use`, among the scopes that are open there.
std::optional<Declaration> findDeclaration(const SourceTokens &tokens, size_t use);

/// The items between a bracket and its partner.
std::vector<TokenRange> splitList(const SourceTokens &tokens, size_t bracket);
/// Drops casts and parentheses.
TokenRange stripCasts(const SourceTokens &tokens, TokenRange expression);

/// The declarations of those that are not static, without their initializers.
std::vector<TokenRange> findDataMembers(const SourceTokens &tokens, const ClassDefinition &owner);

} // namespace ptxopt
