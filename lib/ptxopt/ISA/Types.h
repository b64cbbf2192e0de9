// PTX's fundamental types and state spaces.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <cstdint>
#include <optional>

namespace ptxopt {

enum class TypeClass : uint8_t { Other, Predicate, Bits, Unsigned, Signed, Float, Opaque };

enum class Type : uint8_t {
  /// No type, or one that this table lacks.
  None,
#define PTX_TYPE(Name, Spelling, Class, Bits) Name,
#include "ptxopt/ISA/Types.def"
};

/// Spellings begin with a dot, as in ".u32". That of Type::None is empty.
StringRef spelling(Type type);
/// Type::None if `text` names no type.
Type parseType(StringRef text);
TypeClass typeClass(Type type);
/// Zero for Type::None and for opaque types.
unsigned bitWidth(Type type);
inline unsigned byteSize(Type type) { return bitWidth(type) / 8; }
/// Whether the type is one of .bN, .uN and .sN.
bool isInteger(Type type);
/// The .bN type of that width, or Type::None.
Type bitsType(unsigned width);

enum class StateSpace : uint8_t { Generic, Reg, SReg, Const, Global, Local, Param, Shared, Tex };

/// Spellings begin with a dot, as in ".global". That of StateSpace::Generic is empty.
StringRef spelling(StateSpace space);
/// Also takes qualified spaces, such as ".shared::cta".
std::optional<StateSpace> parseStateSpace(StringRef text);

} // namespace ptxopt
