// The loads that may read a vtable or a constant table. One of the host's has to be read from its
// copy on the device.

#pragma once

#include "ptxopt/Pass/Pass.h"
#include "ptxopt/Transforms/Portable/HostMemoryChecks.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace ptxopt {

struct VtableRead {
  /// The first three may also be loads of other data.
  enum Kind : uint8_t { MaybeSlot, MaybeOffset, VirtualBase, Slot, VirtualBaseOfCall };
  Instruction *load;
  Kind kind;
};

class VtableReads {
public:
  /// `virtuals` are the functions to which only a vtable can lead.
  VtableReads(const Module &module, PassContext &context,
              const llvm::DenseSet<Function *> &virtuals);

  /// Adds the function's loads of slots to those that it had earlier and still has. Promotion
  /// leaves some behind with no use, and they would still be executed.
  void findSlots(Function &function);
  /// These two follow findSlots.
  bool hasAny(Function &function);
  /// The function must be normalized. It loses the loads of slots that have no use.
  std::vector<VtableRead> classify(Function &function);

  void redirect(const VtableRead &read, HostMemoryChecks &checks) const;

private:
  std::vector<Instruction *> offsetLoadsIn(Function &function) const;
  void eraseUnused(Function &function, llvm::SetVector<Instruction *> &loads) const;
  void dropReadsOfOwnMemory(Function &function, std::vector<VtableRead> &reads) const;
  void dropLateVirtualBases(Function &function, std::vector<VtableRead> &reads) const;
  std::string siteOf(const Instruction &load) const;

  PassContext &context_;
  const HostProgram &host_;
  const llvm::DenseSet<Function *> &virtuals_;
  /// Whether a call may read its target from one of the host's constant tables.
  bool hasTables_;
  bool hasTwins_ = false, twinsHaveOffsets_ = false;
  std::map<Function *, llvm::SetVector<Instruction *>> slotLoads_;
};

} // namespace ptxopt
