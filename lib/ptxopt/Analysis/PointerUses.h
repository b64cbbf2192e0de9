// Finds the code that depends on what function pointers and vtable pointers hold.

#pragma once

#include "ptxopt/Analysis/VirtualBases.h"
#include "ptxopt/IR/Module.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

class AnalysisManager;
class CallSite;
class DefUse;

struct PointerUses {
  bool callsIndirectly = false;
  bool takesAddresses = false;
  /// See forEachKernelAddress.
  bool namesKernels = false;
  /// Whether it directly calls a function that it does not define.
  bool callsOtherUnits = false;
  /// See TypeQueries.h.
  bool asksForTypes = false;
  Likelihood readsVirtualBases = Likelihood::Unlikely;

  /// Whether a pointer or an object from elsewhere can make the module go wrong.
  bool consumes() const { return callsIndirectly || readsVirtualBases == Likelihood::Likely; }
  bool needsLink() const { return consumes() || takesAddresses || namesKernels || asksForTypes; }
};

PointerUses findPointerUses(Module &module);

/// Visits the uses of kernels' addresses, unless the module hands those to the device runtime.
void forEachKernelAddress(Module &module, function_ref<void(Symbol &user, Operand &)> visit);

/// Whether the pointer is tested for null first, as a hook is that the program need not set.
bool isTestedForNull(const CallSite &call, AnalysisManager &analyses);

/// Whether it is a load, through a register, from memory that a vtable could be in.
bool isIndirectLoad(const Instruction &instruction);

/// Whether it loads from anywhere but a scalar parameter. A kernel may take an object by value.
bool mayLoadFromObject(const Instruction &instruction);

/// The loads from which the address of an indirect load may come.
SmallVector<Instruction *> findOriginsOfAddress(const Instruction &load, const DefUse &defUse);

/// Whether the instruction loads through a pointer that may come from an object, perhaps in halves,
/// and perhaps by way of the caller.
bool mayReadVtable(const Instruction &load, const DefUse &defUse);

/// Adds the loads that may read a vtable's slot: their result is called, or compared with a
/// function's address, and their address may come from an object or that function is in `virtuals`.
/// With `inAnyTable` the address may also be a parameter.
void findSlotLoads(Function &function, AnalysisManager &analyses,
                   const llvm::DenseSet<Function *> &virtuals,
                   llvm::SetVector<Instruction *> &loads, bool inAnyTable = false);

/// Visits the instructions that read the result of `load`, looking through those of the
/// `transparent` kinds. Returns false if the result may have other uses.
bool forEachUse(const Instruction &load, const DefUse &defUse, ArrayRef<Opcode> transparent,
                function_ref<void(Instruction &)> visit);

/// Whether the result of a load serves only to choose among `virtuals`.
/// C++ has no way to copy a slot elsewhere, so only a load from a vtable can then lead to a call.
bool choosesVirtualFunction(const Instruction &load, AnalysisManager &analyses,
                            const llvm::DenseSet<Function *> &virtuals);

} // namespace ptxopt
