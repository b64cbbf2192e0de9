#include "ptxopt/Analysis/Loops.h"

#include "ptxopt/Analysis/Traps.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {

Loops::Loops(Function &function, AnalysisManager &analyses) : innermost_(function.blockIdLimit()) {
  const auto &flow = analyses.get<ControlFlow>(function);

  // Inner headers come later in the order, so their loops are found first.
  for (BasicBlock *header : llvm::reverse(flow.order())) {
    SmallVector<BasicBlock *> pending;
    for (BasicBlock *source : flow.predecessors(*header))
      if (flow.dominates(*header, *source))
        pending.push_back(source);
    if (pending.empty())
      continue;

    Loop *loop = innermost_[header->id()] = &loops_.emplace_back(Loop{header});
    while (!pending.empty()) {
      BasicBlock *block = pending.pop_back_val();
      if (Loop *inner = innermost_[block->id()]) {
        while (inner->parent)
          inner = inner->parent;
        if (inner == loop)
          continue;
        inner->parent = loop;
        block = inner->header;
      } else {
        innermost_[block->id()] = loop;
      }
      llvm::append_range(pending, flow.predecessors(*block));
    }
  }

  for (BasicBlock *block : flow.order())
    for (Loop *loop = innermost(*block); loop; loop = loop->parent)
      loop->blocks.push_back(block);
}

bool Loops::contains(const Loop &loop, const BasicBlock &block) const {
  for (const Loop *around = innermost(block); around; around = around->parent)
    if (around == &loop)
      return true;
  return false;
}

bool Loops::isInvariant(const Loop &loop, const Symbol &symbol, const DefUse &defUse) const {
  const auto *reg = dyn_cast<Register>(&symbol);
  Instruction *definition = reg ? defUse.definition(*reg) : nullptr;
  return !reg || (definition && !contains(loop, *definition->parent()));
}

BasicBlock &Loops::lastThatAlwaysRuns(const Loop &loop, const ControlFlow &flow,
                                      bool ignoresTraps) const {
  auto endsIteration = [&](BasicBlock *next) {
    return next == loop.header || (!contains(loop, *next) && !(ignoresTraps && onlyTraps(*next)));
  };
  SmallVector<BasicBlock *> ends;
  llvm::copy_if(loop.blocks, std::back_inserter(ends), [&](BasicBlock *member) {
    Instruction *last = member->terminator();
    bool mayStop = last && !last->is(Opcode::Bra) && !last->is(Opcode::Brx);
    return mayStop || llvm::any_of(flow.successors(*member), endsIteration);
  });
  return flow.commonDominator(ends);
}

} // namespace ptxopt
