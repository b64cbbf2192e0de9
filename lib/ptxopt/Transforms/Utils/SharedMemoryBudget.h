// Finds the functions whose address cannot be taken for want of shared memory.
//
// A kernel that uses function pointers gets the static shared memory of every function whose
// address is taken.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace ptxopt {

class CallGraph;
class Function;
class Module;
class Symbol;
class Variable;

/// How many bytes of `.shared` variables a kernel of the module may have.
uint64_t staticSharedMemoryLimit(const Module &module);
/// Whether it is an array whose size each launch chooses.
bool isDynamicSharedMemory(const Variable *variable);

/// What each function needs, together with all that it calls directly.
class SharedMemoryUses {
public:
  struct Needs {
    llvm::SmallPtrSet<const Variable *, 4> variables;
    bool usesPointers = false;
  };

  explicit SharedMemoryUses(const CallGraph &calls);

  const Needs &of(const Function &function) const;

private:
  llvm::DenseMap<const Function *, Needs> needs_;
  Needs none_;
};

/// Admits `candidates` in order. Maps each that does not fit to a kernel that it would overfill.
llvm::DenseMap<Function *, Function *> findSharedMemoryOverflows(const Module &module,
                                                                 const CallGraph &calls,
                                                                 ArrayRef<Function *> candidates);
/// Says why a function that would overfill `kernel` gets no address.
std::string describeOverflow(const Function &kernel);

/// The functions that no kernel could call, since their own shared memory is over the limit.
std::vector<Symbol *> findOversizedFunctions(const Module &module, const CallGraph &calls);

} // namespace ptxopt
