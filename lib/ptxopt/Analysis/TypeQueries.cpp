#include "ptxopt/Analysis/TypeQueries.h"

#include "ptxopt/Support/MangledName.h"

#include "llvm/ADT/StringSwitch.h"

namespace ptxopt {

static std::string nameIfOurs(const Symbol &symbol) {
  return isa<Function>(symbol) && symbol.name().contains("__ptxopt_rtti_")
             ? plainName(symbol.name().split('$').first)
             : "";
}

std::optional<TypeQuery> typeQueryOf(const Symbol &symbol) {
  return llvm::StringSwitch<std::optional<TypeQuery>>(nameIfOurs(symbol))
      .Case("__ptxopt_rtti_pointer_cast", TypeQuery::PointerCast)
      .Case("__ptxopt_rtti_reference_cast", TypeQuery::ReferenceCast)
      .Case("__ptxopt_rtti_dynamic_type", TypeQuery::DynamicType)
      .Case("__ptxopt_rtti_static_type", TypeQuery::StaticType)
      .Case("__ptxopt_rtti_type_copies", TypeQuery::TypeCopies)
      .Default(std::nullopt);
}

bool isTypeStop(const Symbol &symbol) { return nameIfOurs(symbol) == "__ptxopt_rtti_stop"; }

} // namespace ptxopt
