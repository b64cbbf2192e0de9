// split-registers: gives each write of a register a register of its own, so that
// other passes can treat it as a value (see DefUse).
//
// This is SSA form with the phis spelt as copies. Where different values meet,
// each predecessor copies its own into one register, which the block reads once:
//
//   A: mov %r, 1;          A: mov %a, 1; mov %phi, %a;
//   B: mov %r, 2;     =>   B: mov %b, 2; mov %phi, %b;
//   C: use %r;             C: mov %c, %phi; use %c;
//
// ptxas removes the copies. A register that is written under a guard is left alone.

#include "ptxopt/Analysis/DefUse.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace ptxopt {
namespace {

/// What is left to do for one register once each block has been renamed by itself.
struct Split {
  /// The reads that no write in their own block reaches.
  SmallVector<std::pair<BasicBlock *, Operand *>, 2> openReads;
  /// The last new register of each block that writes it.
  SmallVector<std::pair<BasicBlock *, Register *>, 2> lastWrites;
};

/// Finds what one register holds at the start of each block where it is live.
class Merger {
public:
  Merger(Register &original, const Split &split, const ControlFlow &flow)
      : original_(original), flow_(flow),
        lastWrites_(split.lastWrites.begin(), split.lastWrites.end()) {
    findLiveBlocks(split);
    while (dropTrivialPhis()) {
    }
    insertCopies();
    for (auto [block, operand] : split.openReads)
      operand->setSymbol(registerOf(resolve(block)));
  }

private:
  /// A new register, or the phi at the start of a block.
  using Source = Symbol *;

  void findLiveBlocks(const Split &split) {
    auto reach = [&](BasicBlock *block) {
      if (atStart_.try_emplace(block, block).second)
        live_.push_back(block);
    };
    for (auto [block, operand] : split.openReads)
      reach(block);
    for (size_t index = 0; index != live_.size(); ++index)
      for (BasicBlock *before : flow_.predecessors(*live_[index]))
        if (!lastWrites_.contains(before))
          reach(before);
    llvm::sort(live_, [&](BasicBlock *a, BasicBlock *b) {
      return flow_.position(*a) < flow_.position(*b);
    });
  }

  Source resolve(Source source) {
    while (auto *block = dyn_cast<BasicBlock>(source)) {
      source = atStart_[block];
      if (source == block)
        break;
    }
    return source;
  }

  Source atEnd(BasicBlock *block) {
    Register *written = lastWrites_.lookup(block);
    return written ? written : resolve(block);
  }

  bool dropTrivialPhis() {
    bool changed = false;
    for (BasicBlock *block : live_) {
      if (atStart_[block] != block)
        continue;
      llvm::SmallPtrSet<Source, 4> incoming;
      for (BasicBlock *before : flow_.predecessors(*block))
        incoming.insert(atEnd(before));
      incoming.erase(block);
      if (incoming.size() > 1)
        continue;
      // The original is never written now, so it stands for an undefined value.
      atStart_[block] = incoming.empty() ? &original_ : *incoming.begin();
      changed = true;
    }
    return changed;
  }

  Register *registerOf(Source source) {
    if (auto *block = dyn_cast<BasicBlock>(source)) {
      Register *&merged = merged_[block];
      return merged ? merged : merged = block->parent().createRegisterLike(original_);
    }
    return cast<Register>(source);
  }

  void insertCopies() {
    for (BasicBlock *block : live_) {
      if (atStart_[block] != block)
        continue;
      Register &phi = *block->parent().createRegisterLike(original_);
      auto start = llvm::find_if_not(*block, [](Instruction &first) { return first.isMarker(); });
      Builder(*block, start, nullptr).move(*registerOf(block), &phi);
      for (BasicBlock *before : flow_.predecessors(*block))
        if (Source source = atEnd(before); source != &original_)
          Builder::beforeTerminator(*before).move(phi, registerOf(source));
    }
  }

  Register &original_;
  const ControlFlow &flow_;
  llvm::SmallDenseMap<BasicBlock *, Register *> lastWrites_;
  std::vector<BasicBlock *> live_;
  llvm::DenseMap<BasicBlock *, Source> atStart_;
  llvm::SmallDenseMap<BasicBlock *, Register *> merged_;
};

/// Reads the value itself, if every edge brings the phi that value or its own result.
bool bypassPhi(const Register &phi, const DefUse &defUse, const ControlFlow &flow) {
  Instruction &read = *defUse.reads(phi)[0];
  if (defUse.writes(phi).size() != flow.predecessors(*read.parent()).size())
    return false;
  llvm::SmallPtrSet<Register *, 4> incoming;
  for (Instruction *write : defUse.writes(phi)) {
    auto *source = write->operand(1).plain<Register>();
    if (!defUse.definition(*source))
      return false;
    incoming.insert(source);
  }
  incoming.erase(read.operand(0).plain<Register>());
  if (incoming.size() != 1)
    return false;
  read.operand(1) = *incoming.begin();
  return true;
}

} // namespace

Changed splitRegisters(Function &function, PassContext &context) {
  const auto &flow = context.get<ControlFlow>(function);
  const auto &defUse = context.get<DefUse>(function);
  llvm::MapVector<Register *, Split> splits;
  SmallVector<Register *> phis;
  for (Register *reg : function.registers()) {
    if (defUse.definition(*reg) || !defUse.isOnlyOverwritten(*reg) || reg->isVector() ||
        (reg->type() != Type::Pred && bitWidth(reg->type()) < 16) || defUse.writes(*reg).empty())
      continue;
    if (isPhi(*reg, defUse, flow))
      phis.push_back(reg);
    else
      splits[reg];
  }
  bool changed = !splits.empty();
  for (Register *phi : phis)
    changed |= bypassPhi(*phi, defUse, flow);
  if (!changed)
    return Changed::Nothing;

  for (BasicBlock *block : flow.order())
    for (Instruction &instruction : *block)
      for (Access turn : {Access::Read, Access::Write})
        instruction.forEachRegister([&](Operand &operand, Register &reg, Access access) {
          auto *found = access == turn ? splits.find(&reg) : splits.end();
          if (found == splits.end())
            return;
          auto &[openReads, lastWrites] = found->second;
          bool isWrittenHere = !lastWrites.empty() && lastWrites.back().first == block;
          if (access == Access::Write) {
            if (!isWrittenHere)
              lastWrites.emplace_back(block, nullptr);
            lastWrites.back().second = function.createRegisterLike(reg);
          } else if (!isWrittenHere) {
            openReads.emplace_back(block, &operand);
            return;
          }
          operand.setSymbol(lastWrites.back().second);
        });
  for (auto &[reg, split] : splits)
    Merger(*reg, split, flow);
  return Changed::Instructions;
}

std::unique_ptr<Pass> createSplitRegistersPass(PassOptions &options) {
  return makeFunctionPass(options, splitRegisters);
}

} // namespace ptxopt
