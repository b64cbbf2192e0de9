#include "ptxopt/Transforms/Portable/VtableReads.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Transforms/Portable/ConstantTables.h"
#include "ptxopt/Transforms/Portable/HostTargets.h"
#include "ptxopt/Transforms/Utils/Describe.h"

namespace ptxopt {

VtableReads::VtableReads(const Module &module, PassContext &context,
                         const llvm::DenseSet<Function *> &virtuals)
    : context_(context), host_(*context.world().host), virtuals_(virtuals),
      hasTables_(llvm::any_of(
          host_.tables, [&](const HostTable &table) { return host_.mayBeReadOnDevice(table); })) {
  for (auto [index, vtable] : llvm::enumerate(host_.vtables))
    if (findTwin(module, index)) {
      hasTwins_ = true;
      twinsHaveOffsets_ |= vtable.hasVirtualBases;
    }
}

void VtableReads::findSlots(Function &function) {
  llvm::SetVector<Instruction *> &loads = slotLoads_[&function];
  // Where a recursion has become a loop, the function has been simplified since.
  llvm::SetVector<Instruction *> earlier = std::exchange(loads, {});
  function.forEachInstruction([&](Instruction &each) {
    if (earlier.contains(&each))
      loads.insert(&each);
  });
  findSlotLoads(function, context_.analyses(), virtuals_, loads, hasTables_);
}

bool VtableReads::hasAny(Function &function) {
  return !slotLoads_[&function].empty() || !offsetLoadsIn(function).empty();
}

/// Where no host vtable has offsets, only those of other modules can be met.
std::vector<Instruction *> VtableReads::offsetLoadsIn(Function &function) const {
  std::vector<Instruction *> loads = findOffsetLoads(function, context_.analyses());
  if (!twinsHaveOffsets_)
    llvm::erase_if(
        loads, [&](Instruction *load) { return !findsVirtualBase(*load, context_.analyses()); });
  return loads;
}

void VtableReads::eraseUnused(Function &function, llvm::SetVector<Instruction *> &loads) const {
  const auto &defUse = context_.get<DefUse>(function);
  loads.remove_if([&](Instruction *load) {
    auto *result = load->operand(0).plain<Register>();
    bool isUnused = result && defUse.reads(*result).empty() && !defUse.isInSignature(*result);
    if (isUnused)
      load->erase();
    return isUnused;
  });
  context_.analyses().invalidate(function, Changed::Instructions);
}

std::vector<VtableRead> VtableReads::classify(Function &function) {
  llvm::SetVector<Instruction *> &slotLoads = slotLoads_[&function];
  eraseUnused(function, slotLoads);
  AnalysisManager &analyses = context_.analyses();
  std::vector<VtableRead> reads;
  llvm::DenseSet<Instruction *> ofCalls;
  for (Instruction *load : slotLoads) {
    bool isSlot = !host_.sharesVtables && choosesVirtualFunction(*load, analyses, virtuals_);
    // A load that the compiler knows to be global is most likely from an array of pointers.
    if (isSlot || host_.sharesVtables || hasTwins_ || hasTables_ ||
        load->mnemonic().space() != StateSpace::Global)
      reads.push_back({load, isSlot ? VtableRead::Slot : VtableRead::MaybeSlot});
    // Data can have the same shape, so this is believed only of a program with virtual bases.
    if (isSlot && host_.hasVirtualBases())
      for (Instruction *offsetLoad : findVirtualBasesOf(*load, analyses))
        ofCalls.insert(offsetLoad);
  }
  for (Instruction *load : offsetLoadsIn(function))
    if (!slotLoads.contains(load))
      reads.push_back({load, ofCalls.contains(load)              ? VtableRead::VirtualBaseOfCall
                             : findsVirtualBase(*load, analyses) ? VtableRead::VirtualBase
                                                                 : VtableRead::MaybeOffset});
  if (hasTables_)
    for (Instruction *load : findLoadsBeside(slotLoads, function, analyses))
      if (llvm::none_of(reads, [&](const VtableRead &read) { return read.load == load; }))
        reads.push_back({load, VtableRead::MaybeOffset});
  dropReadsOfOwnMemory(function, reads);
  if (!twinsHaveOffsets_ && !hasTables_)
    dropLateVirtualBases(function, reads);
  return reads;
}

/// With no twin to read, their search can only put a message in place of an illegal address. That
/// is not worth hundreds of them, as a function has once its targets are inlined.
void VtableReads::dropLateVirtualBases(Function &function, std::vector<VtableRead> &reads) const {
  // Any vtable has the two words before its slots.
  constexpr int64_t commonBytes = 16;
  constexpr size_t mostSearches = 16;
  const auto &values = context_.get<Values>(function);
  size_t count = 0;
  std::erase_if(reads, [&](const VtableRead &read) {
    return read.kind == VtableRead::VirtualBase &&
           locationOf(*read.load, values).offset < -commonBytes && ++count > mostSearches;
  });
}

/// A callback in an object needs no search if its block has just read another of its fields,
/// or if that is `this`, since the GPU can then reach it.
void VtableReads::dropReadsOfOwnMemory(Function &function, std::vector<VtableRead> &reads) const {
  const auto &values = context_.get<Values>(function);
  llvm::DenseSet<const Instruction *> searched;
  for (const VtableRead &read : reads)
    searched.insert(read.load);
  auto objectOf = [&](const Instruction &load) {
    return load.is(Opcode::Ld) && isPlainAccess(load) && !load.guard()
               ? locationOf(load, values).base
               : nullptr;
  };
  std::erase_if(reads, [&](const VtableRead &read) {
    // The call may have found its vtable in the copy of one of the host's constants.
    if (read.kind == VtableRead::MaybeSlot && !hasTables_ &&
        host_.loadsOfThis.contains(read.load->sourceOffset()))
      return true;
    Symbol *object = read.kind == VtableRead::MaybeSlot ? objectOf(*read.load) : nullptr;
    return object && std::any_of(read.load->parent()->begin(), read.load->getIterator(),
                                 [&](const Instruction &earlier) {
                                   return objectOf(earlier) == object &&
                                          !searched.contains(&earlier);
                                 });
  });
}

void VtableReads::redirect(const VtableRead &read, HostMemoryChecks &checks) const {
  Instruction &load = *read.load;
  if (context_.world().keepsFrameSmall(load.parent()->parent()))
    return checks.redirectWithoutBranch(load);
  switch (read.kind) {
  case VtableRead::MaybeSlot:
    return checks.redirectIfOnHost(load, siteOf(load));
  case VtableRead::MaybeOffset:
    return checks.redirectIfOnHost(load, {});
  case VtableRead::VirtualBase:
    return checks.redirectIfOnHost(load, "the use of a virtual base" + describePlace(load));
  case VtableRead::Slot:
    return checks.redirectOrSkip(load);
  case VtableRead::VirtualBaseOfCall:
    return checks.redirectOrStop(load, siteOf(load));
  }
}

/// A slot is loaded just before its call.
std::string VtableReads::siteOf(const Instruction &load) const {
  auto site = host_.callSites.lower_bound(load.sourceOffset());
  return site == host_.callSites.end() ? describeCall(load) : site->second;
}

} // namespace ptxopt
