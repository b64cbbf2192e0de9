// One statement of a function's body.

#pragma once

#include "ptxopt/IR/Symbol.h"
#include "ptxopt/ISA/Mnemonic.h"

#include "llvm/ADT/ilist_node.h"

namespace ptxopt {

class BasicBlock;

struct SourcePosition {
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t column = 0;

  auto operator<=>(const SourcePosition &) const = default;
};

/// One `.loc` directive. It covers all the instructions that point to it.
struct DebugLoc {
  SourcePosition position;
  /// The parts of `function_name LABEL+OFFSET, inlined_at FILE LINE COLUMN`.
  int32_t functionNameOffset = 0;
  Symbol *functionName = nullptr;
  const DebugLoc *inlinedAt = nullptr;
};

/// The statements that are not instructions. They keep a parsed function as it
/// was written. Only pragmas are left in a normalized one.
enum class Marker : uint8_t {
  None,
  ScopeBegin,
  ScopeEnd,
  /// Declares its operand: a Variable, a CallPrototype or a TargetList.
  Declare,
  /// Its operands are the strings.
  Pragma,
  /// Carries a `.loc` that no instruction follows directly.
  Loc,
  /// A `.target`, or a line of old debug information (`@@DWARF ...`), as a Word.
  Verbatim,
};

enum class Access : uint8_t { Read = 1, Write = 2, ReadWrite = 3 };

inline bool reads(Access access) { return access != Access::Write; }
inline bool writes(Access access) { return access != Access::Read; }

/// A mnemonic, an optional guard and operands, or else a Marker. The number of
/// operands is fixed: to change it, replace the instruction.
class Instruction : public llvm::ilist_node<Instruction> {
public:
  static constexpr size_t maxOperands = 0xffff;

  Instruction(const Instruction &) = delete;
  Instruction &operator=(const Instruction &) = delete;

  const Mnemonic &mnemonic() const { return *mnemonic_; }
  void setMnemonic(const Mnemonic &mnemonic) { mnemonic_ = &mnemonic; }
  /// Unknown if operands are missing, so that whoever knows the opcode can count on them.
  Opcode opcode() const {
    return operandCount_ < mnemonic_->usualOperands() ? Opcode::Unknown : mnemonic_->opcode();
  }
  bool is(Opcode opcode) const { return this->opcode() == opcode; }
  bool has(Effect effect) const { return mnemonic_->has(effect); }
  bool isTerminator() const { return opcode() != Opcode::Unknown && has(Effect::Terminator); }

  Marker marker() const { return marker_; }
  bool isMarker() const { return marker_ != Marker::None; }

  MutableArrayRef<Operand> operands() { return {storage(), operandCount_}; }
  ArrayRef<Operand> operands() const { return {storage(), operandCount_}; }
  Operand &operand(unsigned index) { return operands()[index]; }
  const Operand &operand(unsigned index) const { return operands()[index]; }
  /// The predicate after `@`, or null.
  Operand *guard() const { return hasGuard_ ? storage() + operandCount_ : nullptr; }
  void dropGuard() { hasGuard_ = false; }
  MutableArrayRef<Operand> operandsAndGuard() const {
    return {storage(), size_t(operandCount_) + hasGuard_};
  }

  /// Like Mnemonic::role, but also right for a call.
  OperandRole role(unsigned index) const;
  /// Visits each mention of a register. A write that may leave part of the old
  /// value, under a guard or to one component, counts as ReadWrite.
  void forEachRegister(function_ref<void(Operand &, Register &, Access)> visit) const;
  /// Visits each operand that names a symbol, and those of the TargetLists that it names.
  void forEachSymbol(function_ref<void(Operand &)> visit) const;

  /// Null until it is inserted in a block.
  BasicBlock *parent() const { return parent_; }
  /// Unlinks the instruction. Its memory lasts as long as the module.
  void erase();

  /// The place in the program's source, or null.
  const DebugLoc *loc() const { return loc_; }
  /// The place in the PTX text, for Module::locate.
  uint32_t sourceOffset() const { return sourceOffset_; }
  void setOrigin(const DebugLoc *loc, uint32_t sourceOffset) {
    loc_ = loc;
    sourceOffset_ = sourceOffset;
  }

private:
  friend class BasicBlock;
  friend class Module;

  Instruction(const Mnemonic &mnemonic, uint16_t operandCount, bool hasGuard)
      : mnemonic_(&mnemonic), operandCount_(operandCount), hasGuard_(hasGuard) {}

  /// The operands lie right after the instruction.
  Operand *storage() const {
    return reinterpret_cast<Operand *>(const_cast<Instruction *>(this) + 1);
  }

  BasicBlock *parent_ = nullptr;
  const Mnemonic *mnemonic_;
  const DebugLoc *loc_ = nullptr;
  uint32_t sourceOffset_ = 0;
  uint16_t operandCount_;
  bool hasGuard_;
  Marker marker_ = Marker::None;
};

} // namespace ptxopt
