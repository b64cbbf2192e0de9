// Stops a kernel with a message. However many threads get there, one message is printed.

#pragma once

#include "ptxopt/IR/Builder.h"

#include "llvm/ADT/DenseMap.h"

namespace ptxopt {

/// No object lies below this address, so one that does comes from a null pointer.
inline constexpr int64_t nullPageSize = 4096;

/// Prints "ptxopt: ", the message and a newline, and traps. `format` is printf's, and each
/// argument is 64 bits wide, for `%llu`, `%#llx` or `%s`.
///
/// Adds a call and a `trap` at the builder's place, which must be the end of its block, in a
/// normalized function. The block loses its fallthrough.
void emitStop(Builder &builder, const Twine &format, ArrayRef<Operand> arguments = {});

/// Whether it is a function that emitStop calls.
bool isStop(const Function &function);

/// To ptxas, code goes on after a trap or a call that does not return, so it would keep values in
/// the registers that calls preserve. This puts an endless loop in place of the trap after each
/// such call, which no thread reaches. Passes no longer know those blocks for stops, so it comes
/// last.
void endStopsInLoops(Module &module);

/// Calls of a helper that does not return. Those of one function share a call, since ptxas takes
/// registers from the whole kernel for the arguments of each.
class FinalCalls {
public:
  /// Ends the builder's block. `helper` must be the same each time.
  void emit(Builder &builder, Function &helper, ArrayRef<Operand> arguments);

private:
  struct Call {
    BasicBlock *block = nullptr;
    SmallVector<Operand, 2> arguments;
  };
  llvm::DenseMap<Function *, Call> calls_;
};

} // namespace ptxopt
