// merge-loads: reads two neighbouring 32-bit fields with one instruction, in a loop.
//
//   ld.u64 %vtable, [%object];                  ld.u64 %vtable, [%object];
//   ld.f32 %x, [%object+8];              =>     ld.v2.b32 {%x, %y}, [%object+8];
//   ld.f32 %y, [%object+12];
//
// A member function does not know how its object is aligned. Once it is inlined, the load of the
// vtable pointer proves that, since PTX requires each access to be aligned to its size.

#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/FunctionPass.h"

#include "llvm/ADT/SetVector.h"

#include <map>

namespace ptxopt {
namespace {

constexpr int64_t wordSize = 4, pairSize = 8;
/// A load that moved further would hold its register for long.
constexpr unsigned maxDistance = 64;

class LoadMerger {
public:
  LoadMerger(Function &function, PassContext &context)
      : flow_(context.get<ControlFlow>(function)), loops_(context.get<Loops>(function)),
        defUse_(context.get<DefUse>(function)), values_(context.get<Values>(function)) {}

  bool run() {
    for (BasicBlock *block : flow_.order())
      for (Instruction &instruction : *block)
        noteProof(instruction, allProofs_);
    for (BasicBlock *block : flow_.order())
      findPairs(*block);
    for (auto [first, second] : pairs_)
      merge(*first, *second);
    return !pairs_.empty();
  }

private:
  /// The blocks in which an access shows that a pointer is aligned.
  using Proofs = llvm::DenseMap<const Symbol *, SmallVector<BasicBlock *, 2>>;

  void noteProof(Instruction &instruction, Proofs &proofs) const {
    if (!isPlainAccess(instruction) || instruction.guard())
      return;
    MemoryLocation place = locationOf(instruction, values_);
    if (place.offset >= 0 && place.size >= pairSize && place.offset % pairSize == 0)
      proofs[place.base].push_back(instruction.parent());
  }

  void findPairs(BasicBlock &block) {
    std::map<std::pair<Symbol *, int64_t>, std::pair<Instruction *, unsigned>> single;
    for (auto [position, instruction] : llvm::enumerate(block)) {
      if (instruction.has(Effect::WritesMemory) || instruction.has(Effect::Synchronizes))
        single.clear();
      if (!isPlainAccess(instruction) || instruction.guard())
        continue;
      MemoryLocation place = locationOf(instruction, values_);
      if (!llvm::isa_and_present<Register>(place.base) || place.offset < 0)
        continue;
      noteProof(instruction, proofsSoFar_);
      if (!loops_.innermost(block) || !isWordLoad(instruction) || place.offset % wordSize ||
          !(isProved(*place.base, block, proofsSoFar_) || arrivesAligned(*place.base)))
        continue;
      auto other = single.find({place.base, place.offset ^ wordSize});
      if (other != single.end() && position - other->second.second <= maxDistance &&
          other->second.first->mnemonic().space() == instruction.mnemonic().space()) {
        pairs_.emplace_back(other->second.first, &instruction);
        single.erase(other);
      } else {
        single[{place.base, place.offset}] = {&instruction, position};
      }
    }
  }

  static bool isWordLoad(const Instruction &access) {
    auto *result = access.is(Opcode::Ld) ? access.operand(0).plain<Register>() : nullptr;
    const Mnemonic &mnemonic = access.mnemonic();
    return result && bitWidth(result->type()) == 32 && bitWidth(mnemonic.type()) == 32 &&
           mnemonic.hasOnly() &&
           (mnemonic.space() == StateSpace::Generic || mnemonic.space() == StateSpace::Global);
  }

  /// Whether the pointer comes from phis, and is proved aligned on each way into them. In a
  /// flattened recursion, the vtable pointer is read in the round before.
  bool arrivesAligned(Symbol &base) {
    auto [known, isNew] = arrivals_.try_emplace(&base, false);
    llvm::SmallSetVector<Symbol *, 8> pending;
    pending.insert(&base);
    for (size_t next = 0; isNew && next != pending.size(); ++next) {
      Instruction *read = values_.origin(pending[next]);
      auto *phi = read && read->is(Opcode::Mov) ? read->operand(1).plain<Register>() : nullptr;
      if (!phi || !isPhi(*phi, defUse_, flow_))
        return false;
      for (Instruction *write : defUse_.writes(*phi)) {
        std::optional<SymbolicValue> value = values_.of(write->operand(1));
        if (value == SymbolicValue())
          continue;
        auto *pointer = value ? value->plain<Register>() : nullptr;
        if (!pointer)
          return false;
        if (!isProved(*pointer, *write->parent(), allProofs_))
          pending.insert(pointer);
      }
    }
    return known->second |= isNew;
  }

  bool isProved(const Symbol &base, const BasicBlock &block, Proofs &known) const {
    constexpr size_t mostTried = 8;
    ArrayRef<BasicBlock *> proofs = known[&base];
    auto dominates = [&](const BasicBlock *proof) { return flow_.dominates(*proof, block); };
    return llvm::any_of(proofs.take_front(mostTried), dominates) ||
           llvm::any_of(proofs.take_back(mostTried), dominates);
  }

  void merge(Instruction &first, Instruction &second) const {
    Builder builder(first);
    bool isFirstHigh = locationOf(first, values_).offset % pairSize;
    Operand address = addressOf(first);
    address.setOffset(address.offset() - (isFirstHigh ? wordSize : 0));
    Register *low = builder.function().createRegister(Type::B32);
    Register *high = builder.function().createRegister(Type::B32);
    builder.create(Mnemonic::get("ld" + spelling(first.mnemonic().space()) + ".v2.b32"),
                   {builder.vector({low, high}), address});
    for (Instruction *load : {&first, &second}) {
      Builder(*load).move(*load->operand(0).plain<Register>(),
                          (load == &first) == isFirstHigh ? high : low);
      load->erase();
    }
  }

  const ControlFlow &flow_;
  const Loops &loops_;
  const DefUse &defUse_;
  const Values &values_;
  Proofs allProofs_, proofsSoFar_;
  llvm::DenseMap<const Symbol *, bool> arrivals_;
  SmallVector<std::pair<Instruction *, Instruction *>> pairs_;
};

} // namespace

std::unique_ptr<Pass> createMergeLoadsPass(PassOptions &options) {
  return makeFunctionPass(options, [](Function &function, PassContext &context) {
    return changedIf(LoadMerger(function, context).run(), Changed::Instructions);
  });
}

} // namespace ptxopt
