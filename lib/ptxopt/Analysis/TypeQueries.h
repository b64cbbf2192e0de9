// The functions that stand for `dynamic_cast` and `typeid` in a unit's PTX, until the link answers
// them. Host/Source/TypeOperators.cpp has their source. Released objects hold their names.

#pragma once

#include "ptxopt/IR/Function.h"

namespace ptxopt {

/// Each is an instance of a template over the types in question, and returns a table of the link's.
/// The table has rows of {vtable pointer, answer, message or null}. Its last row has no vtable
/// pointer, and is for all other objects.
enum class TypeQuery : uint8_t {
  /// `<From, To>`. The answer is the distance to the result, or `failedCast`.
  PointerCast,
  ReferenceCast,
  /// `<From>`. The answer is the address of the host's `std::type_info`.
  DynamicType,
  /// `<Type>`. The same, in a table of one row.
  StaticType,
  /// `<void>`. Each row leads from another file's copy of a `std::type_info` to the one that
  /// `typeid` gives. The table is null if there is no such copy.
  TypeCopies,
};

inline bool isAboutObject(TypeQuery query) {
  return query != TypeQuery::StaticType && query != TypeQuery::TypeCopies;
}

inline constexpr uint64_t failedCast = uint64_t(1) << 63;

std::optional<TypeQuery> typeQueryOf(const Symbol &symbol);

/// Whether it is the function that takes a message, and stops the kernel with that.
bool isTypeStop(const Symbol &symbol);

} // namespace ptxopt
