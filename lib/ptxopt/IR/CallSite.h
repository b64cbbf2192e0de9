// A call as one thing: its callee, its arguments and its results.
//
// As nvcc writes it, a call is a sequence:
//
//   { .param .b64 param0;  st.param.b64 [param0], %rd1;  .param .b32 retval0;
//     call (retval0), f, (param0);  ld.param.f32 %f1, [retval0]; }
//
// A *folded* call is a single instruction whose Packed operands hold %rd1 and %f1
// themselves, so it can be moved and copied like any other. The printer spells
// the sequence out again. CallSite reads both forms alike.

#pragma once

#include "ptxopt/IR/Function.h"

namespace ptxopt {

/// One argument or result.
struct CallValue {
  struct Piece {
    int32_t offset;
    Type type;
    /// What is passed, or the register that receives the result.
    Operand value;
  };

  /// The `.param` variable that gives its size. Null if it is passed in a register,
  /// in which case there is one piece, of Type::None.
  Variable *shape = nullptr;
  SmallVector<Piece, 1> pieces = {};
  /// False if the variable is also used in a way that the pieces do not show.
  bool isKnown = true;

  /// A value that fills a `.param` variable of its own type.
  static CallValue scalar(Module &module, Type type, Operand value);
  /// The piece of `size` bytes at `offset`, or null.
  const Piece *pieceAt(int64_t offset, unsigned size) const;
};

/// A snapshot of a call: changing it does not change the instruction.
class CallSite {
public:
  /// The calls of a verified function, in order.
  static std::vector<CallSite> collect(Function &function);
  /// A call that is folded already, or passes everything in registers.
  explicit CallSite(Instruction &call);

  Instruction &instruction() const { return *instruction_; }

  /// A function, or the register that holds a pointer to one.
  Operand callee;
  SmallVector<CallValue, 4> arguments;
  SmallVector<CallValue, 1> results;
  /// Of an indirect call: a CallPrototype, a TargetList, or a Variable that lists the targets.
  Symbol *targets = nullptr;

  /// Null for an indirect call.
  Function *directCallee() const { return callee.plain<Function>(); }
  bool isIndirect() const { return !directCallee(); }
  /// That of the callee, the prototype or the first listed target. Null if there is none.
  const Signature *signature() const;
  /// Whether every argument and result is known, so that the call can be folded.
  bool isKnown() const;
  /// The `st.param` and `ld.param` instructions that the pieces came from.
  ArrayRef<Instruction *> transfers() const { return transfers_; }

  /// Makes a folded call from the fields above, with this one's guard and origin.
  Instruction &createFolded(Module &module) const;

  /// The callee operand of a `call` instruction.
  static Operand &calleeOf(const Instruction &call);

private:
  Instruction *instruction_;
  SmallVector<Instruction *, 0> transfers_;
};

bool isIndirectCall(const Instruction &instruction);

/// Makes a folded `call` instruction that is in no block yet.
Instruction &createCall(Module &module, const Mnemonic &mnemonic, Operand callee,
                        ArrayRef<CallValue> arguments, ArrayRef<CallValue> results,
                        Symbol *targets = nullptr, const Operand *guard = nullptr);

/// Whether the two pass as many values, of the same sizes, and structs in the same places.
bool passSameValues(const Signature &a, const Signature &b);

} // namespace ptxopt
