// simplify-cfg: removes unreachable blocks and branches that decide nothing, skips
// empty blocks, and joins a block to its only predecessor.

#include "ptxopt/Analysis/ControlFlow.h"
#include "ptxopt/Analysis/Traps.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"

namespace ptxopt {

/// Turns a jump into a fallthrough edge, and drops a branch whose two ways agree.
static bool removeBranch(BasicBlock &block) {
  Instruction *branch = block.terminator();
  auto *target =
      branch && branch->is(Opcode::Bra) ? branch->operand(0).plain<BasicBlock>() : nullptr;
  if (!target || (branch->guard() && target != block.fallthrough()))
    return false;
  branch->erase();
  block.setFallthrough(target);
  return true;
}

static bool skipEmptyBlocks(Function &function) {
  auto isSkipped = [](const BasicBlock &block) {
    return block.empty() && block.fallthrough() && !block.isUsedByDebugInfo();
  };
  // Remembering each answer keeps long runs linear, and ends a cycle of empty blocks.
  std::vector<BasicBlock *> destinations(function.blockIdLimit());
  bool changed = false;
  for (BasicBlock &block : function)
    block.redirectEdges([&](BasicBlock *target) {
      SmallVector<BasicBlock *> path;
      BasicBlock *end = target;
      for (; isSkipped(*end) && !destinations[end->id()]; end = end->fallthrough()) {
        destinations[end->id()] = end;
        path.push_back(end);
      }
      if (destinations[end->id()])
        end = destinations[end->id()];
      for (BasicBlock *skipped : path)
        destinations[skipped->id()] = end;
      changed |= end != target;
      return end;
    });
  return changed;
}

static bool removeUnreachable(BasicBlock &block) {
  if (!block.isUsedByDebugInfo()) {
    block.parent().eraseBlock(block);
    return true;
  }
  if (onlyTraps(block) && !block.fallthrough())
    return false;
  while (!block.empty())
    block.begin()->erase();
  block.setFallthrough(nullptr);
  Builder(block).create(Mnemonic::get(Opcode::Trap), {});
  return true;
}

static bool joinBlocks(Function &function, const ControlFlow &flow) {
  bool changed = false;
  for (BasicBlock *block : flow.order())
    while (!block->terminator() && block->fallthrough()) {
      BasicBlock &next = *block->fallthrough();
      if (flow.predecessors(next).size() != 1 || next.isUsedByDebugInfo() || &next == block)
        break;
      next.moveTail(next.begin(), *block);
      block->setFallthrough(next.fallthrough());
      next.setFallthrough(nullptr);
      function.eraseBlock(next);
      changed = true;
    }
  return changed;
}

Changed simplifyCfg(Function &function, PassContext &context) {
  bool changed = false;
  for (BasicBlock &block : function)
    changed |= removeBranch(block);
  changed |= skipEmptyBlocks(function);
  for (BasicBlock &block : function)
    changed |= removeBranch(block);
  context.analyses().invalidate(function, changedIf(changed));

  const auto &flow = context.get<ControlFlow>(function);
  for (BasicBlock &block : llvm::make_early_inc_range(function))
    if (!flow.isReachable(block))
      changed |= removeUnreachable(block);
  changed |= joinBlocks(function, flow);
  return changedIf(changed);
}

std::unique_ptr<Pass> createSimplifyCfgPass(PassOptions &options) {
  return makeFunctionPass(options, simplifyCfg);
}

} // namespace ptxopt
