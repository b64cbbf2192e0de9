// An opcode together with its modifiers, and what the ISA table says about it.

#pragma once

#include "ptxopt/ISA/Types.h"

#include <bitset>
#include <string>

namespace ptxopt {

/// The first word of an instruction: `ld`, `call`, `wgmma`.
enum class Opcode : uint16_t {
  /// An instruction that the table lacks. It has every effect but Effect::Terminator.
  Unknown,
  /// A statement that is not an instruction. It has no effect.
  Marker,
#define PTX_OPCODE(Name, Spelling, Operands, Effects) Name,
#include "ptxopt/ISA/Opcodes.def"
};

/// The modifiers that passes ask about, other than types and state spaces.
enum class Modifier : uint8_t {
#define PTX_MODIFIER(Name, Spelling) Name,
#include "ptxopt/ISA/Modifiers.def"
  Count
};

StringRef spelling(Opcode opcode);
StringRef spelling(Modifier modifier);

/// What an instruction does with one of its operands. A register that forms an
/// address in brackets is read whatever the role.
enum class OperandRole : uint8_t {
  Use,
  Def,
  /// Read and written, like an accumulator. All operands of an unknown instruction.
  UseDef,
  /// An address in brackets, or an element of an array.
  Address,
  /// A label, or the name of a list of labels.
  Label,
};

/// What an instruction does besides computing its results from its operands.
enum class Effect : uint8_t {
  ReadsMemory,
  WritesMemory,
  /// Orders other accesses, or is seen by other threads: barriers, fences,
  /// atomics, and volatile, relaxed, acquire, release and asynchronous accesses.
  Synchronizes,
  /// Depends on which threads run it together.
  Convergent,
  /// Must stay even if its results are unused, for a reason not listed here.
  SideEffect,
  /// Reads or writes the carry flag.
  ReadsCarry,
  WritesCarry,
  /// Ends a basic block: `bra`, `brx`, `ret`, `exit` and `trap`.
  Terminator,
  Count
};

/// Mnemonics are interned for the life of the process, so equal ones have equal
/// addresses. They are immutable, and `get` is thread-safe.
class Mnemonic {
public:
  /// `text` has no blanks, as in "ld.global.u32".
  /// It is passed by value so that GCC does not suspect the result of dangling.
  static const Mnemonic &get(Twine text);
  /// Spells the parts in the order of the arguments, as in "setp" ".eq" ".u64".
  static const Mnemonic &get(Opcode opcode, ArrayRef<Modifier> modifiers = {},
                             StateSpace space = StateSpace::Generic, ArrayRef<Type> types = {});
  static const Mnemonic &marker();

  StringRef spelling() const { return spelling_; }
  Opcode opcode() const { return opcode_; }
  /// Every modifier in source order, with its dot.
  ArrayRef<StringRef> modifiers() const { return modifiers_; }
  bool has(Modifier modifier) const { return known_[static_cast<size_t>(modifier)]; }
  /// Whether each modifier is a type, a state space with no `::`, a vector width or in `allowed`.
  /// A pass that rewrites or evaluates an instruction asks this first.
  bool hasOnly(ArrayRef<Modifier> allowed = {}) const;

  /// The types in source order: `cvt.u64.u32` has two.
  ArrayRef<Type> types() const { return types_; }
  Type type() const { return types_.empty() ? Type::None : types_.front(); }
  /// The first state space named, or StateSpace::Generic.
  StateSpace space() const { return space_; }
  /// 2 for `.v2` and so on, and 1 for a scalar.
  unsigned vectorWidth() const { return vectorWidth_; }
  /// The same instruction on another state space. For those that name at most one.
  const Mnemonic &withSpace(StateSpace space) const;

  bool has(Effect effect) const { return effects_[static_cast<size_t>(effect)]; }
  /// Whether the results depend on the operands alone, and nothing else happens.
  bool isPure() const { return effects_.none(); }
  /// Whether the table knows the opcode, its form and every modifier. If not, the instruction is
  /// taken to have every effect, to read and write its operands, and to take any number of them.
  bool isDescribed() const { return isDescribed_; }

  /// The role of an operand. Not for `call`, whose operands depend on its form.
  OperandRole role(unsigned index) const {
    return index < roles_.size() ? roles_[index] : otherRole_;
  }
  unsigned minOperands() const { return minOperands_; }
  /// If it is not described: how many it would need without its unknown modifiers.
  unsigned usualOperands() const { return usualOperands_; }
  unsigned maxOperands() const { return maxOperands_; }

private:
  explicit Mnemonic(StringRef text);
  /// Returns whether the modifier is known.
  bool addModifier(StringRef modifier);
  void setOperands(StringRef pattern);
  void assumeTheWorst();

  std::string spelling_;
  Opcode opcode_ = Opcode::Unknown;
  StateSpace space_ = StateSpace::Generic;
  OperandRole otherRole_ = OperandRole::UseDef;
  bool isDescribed_ = true;
  unsigned vectorWidth_ = 1;
  unsigned minOperands_ = 0, usualOperands_ = 0;
  unsigned maxOperands_ = ~0U;
  std::bitset<static_cast<size_t>(Effect::Count)> effects_;
  std::bitset<static_cast<size_t>(Modifier::Count)> known_;
  SmallVector<OperandRole, 8> roles_;
  SmallVector<Type, 4> types_;
  SmallVector<StringRef, 4> modifiers_;
};

} // namespace ptxopt
