#include "ptxopt/ISA/Types.h"

#include "llvm/ADT/StringSwitch.h"

namespace ptxopt {
namespace {

struct TypeRow {
  llvm::StringLiteral spelling;
  TypeClass typeClass;
  unsigned bits;
};

constexpr TypeRow typeRows[] = {
    {"", TypeClass::Other, 0},
#define PTX_TYPE(Name, Spelling, Class, Bits) {Spelling, TypeClass::Class, Bits},
#include "ptxopt/ISA/Types.def"
};

/// In the order of StateSpace.
constexpr llvm::StringLiteral spaceSpellings[] = {
    "", ".reg", ".sreg", ".const", ".global", ".local", ".param", ".shared", ".tex"};

const TypeRow &rowOf(Type type) { return typeRows[static_cast<size_t>(type)]; }

} // namespace

StringRef spelling(Type type) { return rowOf(type).spelling; }

Type parseType(StringRef text) {
  return llvm::StringSwitch<Type>(text)
#define PTX_TYPE(Name, Spelling, Class, Bits) .Case(Spelling, Type::Name)
#include "ptxopt/ISA/Types.def"
      .Default(Type::None);
}

TypeClass typeClass(Type type) { return rowOf(type).typeClass; }

unsigned bitWidth(Type type) { return rowOf(type).bits; }

bool isInteger(Type type) {
  TypeClass kind = typeClass(type);
  return kind == TypeClass::Bits || kind == TypeClass::Unsigned || kind == TypeClass::Signed;
}

Type bitsType(unsigned width) {
  for (Type type : {Type::B8, Type::B16, Type::B32, Type::B64, Type::B128})
    if (bitWidth(type) == width)
      return type;
  return Type::None;
}

StringRef spelling(StateSpace space) { return spaceSpellings[static_cast<size_t>(space)]; }

std::optional<StateSpace> parseStateSpace(StringRef text) {
  StringRef name = text.take_front(text.find(':'));
  for (size_t index = 1; index < std::size(spaceSpellings); ++index)
    if (name == spaceSpellings[index])
      return static_cast<StateSpace>(index);
  return std::nullopt;
}

} // namespace ptxopt
