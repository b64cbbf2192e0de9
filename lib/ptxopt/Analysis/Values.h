// What each value is, as a base and a constant offset.

#pragma once

#include "ptxopt/Analysis/DefUse.h"

#include "llvm/ADT/DenseMap.h"

namespace ptxopt {

/// `base + offset`, perhaps converted between a state space and the generic one.
struct SymbolicValue {
  enum class Conversion : uint8_t { None, ToGeneric, FromGeneric };

  /// A Function, a Variable, a Register about which no more is known, or null for a number.
  Symbol *base = nullptr;
  /// Sign-extended from the value's width. A true predicate is 1.
  int64_t offset = 0;
  Conversion conversion = Conversion::None;
  /// The space of the conversion.
  StateSpace space = StateSpace::Generic;

  bool operator==(const SymbolicValue &) const = default;

  bool isNumber() const { return !base; }
  /// A number, or the address of a function or a variable.
  bool isConstant() const { return !base || !isa<Register>(base); }
  /// The base, if the value is nothing more and the base is a `T`.
  template <class T> T *plain() const {
    return !offset && conversion == Conversion::None ? dyn_cast_if_present<T>(base) : nullptr;
  }
};

/// Whether the two are equal, if that is known.
std::optional<bool> areEqual(const SymbolicValue &a, const SymbolicValue &b);

using ValueLookup = function_ref<std::optional<SymbolicValue>(const Operand &)>;

/// What the instruction's single result is, if the values of its operands tell.
std::optional<SymbolicValue> evaluate(const Instruction &instruction, ValueLookup of);

/// Follows copies, constant offsets and address conversions, folds integer
/// arithmetic on numbers, and reads vtables.
class Values {
public:
  Values(Function &function, AnalysisManager &analyses);

  /// Nothing for a register that is not a value, and for what is not a scalar.
  /// For an Address, the address.
  std::optional<SymbolicValue> of(const Operand &operand) const;
  std::optional<int64_t> numberIn(const Operand &operand) const;
  /// The value that `operand` is a plain copy of, or null.
  Register *registerIn(const Operand &operand) const;
  /// The definition of the value that `operand` is a plain copy of, or null.
  Instruction *origin(const Operand &operand) const;
  /// The first in the chain of moves that leads to a value, which may be itself.
  Register &copiedFrom(Register &reg) const {
    return reg.id() < sources_.size() && sources_[reg.id()] ? *sources_[reg.id()] : reg;
  }
  /// The `.local` variable to whose address every value of `pointer` adds an index, or null.
  Variable *localBehind(Register &pointer) const;

private:
  /// The same, where the registers on `path` are taken to point into it. Null if only they count.
  std::optional<Variable *> localBehind(const Operand &pointer,
                                        SmallVectorImpl<Register *> &path) const;

  const DefUse &defUse_;
  std::vector<std::optional<SymbolicValue>> values_;
  std::vector<Register *> sources_;
  mutable llvm::DenseMap<Register *, Variable *> locals_;
};

} // namespace ptxopt
