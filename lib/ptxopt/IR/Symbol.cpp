#include "ptxopt/IR/Symbol.h"

namespace ptxopt {

static_assert(sizeof(Register) == 24, "there is about one register for each instruction");

StringRef spelling(Linkage linkage) {
  static constexpr llvm::StringLiteral spellings[] = {"", ".extern", ".visible", ".weak",
                                                      ".common"};
  return spellings[static_cast<size_t>(linkage)];
}

std::optional<uint64_t> Variable::size() const {
  uint64_t bytes = elementSize();
  if (!bytes)
    return std::nullopt;
  for (uint64_t dimension : dimensions)
    if (dimension == unsized || __builtin_mul_overflow(bytes, dimension, &bytes))
      return std::nullopt;
  return bytes;
}

const Directive *Signature::find(StringRef name) const {
  for (const Directive &directive : directives)
    if (directive.name == name)
      return &directive;
  return nullptr;
}

bool Signature::isVariadic() const {
  return hasEllipsis || (!parameters.empty() &&
                         llvm::is_contained(parameters.back()->dimensions, Variable::unsized));
}

} // namespace ptxopt
