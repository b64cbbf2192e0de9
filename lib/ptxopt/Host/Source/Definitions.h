// Finds the definitions of classes, lambdas and device functions among the tokens.

#pragma once

#include "ptxopt/Host/Source/SourceTokens.h"

namespace ptxopt {

/// By the indices of its tokens.
struct Definition {
  /// Empty if it has none.
  StringRef name;
  size_t start;
  /// Its opening brace.
  size_t body;
};

struct ClassDefinition : Definition {
  /// The colon before its bases, or else `body`.
  size_t bases;
};

struct LambdaDefinition : Definition {
  /// Which of `__host__` and `__device__` it is marked with.
  bool isHost, isDevice;
};

std::vector<ClassDefinition> findClasses(const SourceTokens &tokens);
/// Visits the range of each member's declaration, which ends at its body or its semicolon.
void forEachMember(const SourceTokens &tokens, const ClassDefinition &definition,
                   function_ref<void(size_t, size_t)> visit);
/// Those outside system headers that are extended or have no captures.
std::vector<LambdaDefinition> findLambdas(const SourceTokens &tokens);
/// Each starts at its `__device__`. For a mere declaration or a variable, `body` is its end.
std::vector<Definition> findDeviceFunctions(const SourceTokens &tokens);

/// Whether `holds` is true of the brace, or of one that lies around it.
bool anyScope(const SourceTokens &tokens, size_t brace, function_ref<bool(size_t)> holds);

/// Whether the declaration that holds `index` has `__device__`, `__global__`, `__constant__` or
/// `__managed__` before it.
bool isMarkedForDevice(const SourceTokens &tokens, size_t index);

/// The name that a function's declaration gives, from a token before it. Each operator has the
/// name "operator".
StringRef declaredName(const SourceTokens &tokens, size_t start, size_t end);

} // namespace ptxopt
