// Finds the functions whose address cannot be taken for want of shared memory.
//
// A kernel that uses function pointers gets the static shared memory of every function whose
// address is taken.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/ADT/DenseMap.h"

namespace ptxopt {

class CallGraph;
class Function;
class Module;
class Variable;

/// How many bytes of `.shared` variables a kernel of the module may have.
uint64_t staticSharedMemoryLimit(const Module &module);
/// Whether it is an array whose size each launch chooses.
bool isDynamicSharedMemory(const Variable *variable);

/// Admits `candidates` in order. Maps each that does not fit to a kernel that it would overfill.
llvm::DenseMap<Function *, Function *> findSharedMemoryOverflows(const Module &module,
                                                                 const CallGraph &calls,
                                                                 ArrayRef<Function *> candidates);

} // namespace ptxopt
