// merge-loops: makes one loop of a search and a loop around it that does little else.
//
//   for (;;) {                                     for (;;) {
//     do x = next(); while (!wanted(x));    =>       x = next();
//     sum += x;                                      if (wanted(x)) sum += x;
//   }                                              }
//
// That is what a filtering iterator becomes once it is inlined. In the first form each thread waits
// at every find until the whole warp has found something.

#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Analysis/Traps.h"
#include "ptxopt/Analysis/Uniformity.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Edits.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {
namespace {

/// The outer loop's own code, which then runs whenever any thread of a warp finds something.
constexpr unsigned maxOuterSize = 12;
constexpr size_t maxOuterBlocks = 8, maxExits = 3;

class LoopMerger {
public:
  LoopMerger(const Loop &inner, Function &function, PassContext &context)
      : inner_(inner), flow_(context.get<ControlFlow>(function)),
        loops_(context.get<Loops>(function)) {
    for (BasicBlock *block : inner.parent->blocks)
      if (!loops_.contains(inner, *block))
        outer_.push_back(block);
      else if (llvm::any_of(flow_.successors(*block), [&](auto *next) { return isOuter(*next); }))
        exits_.push_back(block);
  }

  bool isSmall() const {
    unsigned size = 0;
    for (BasicBlock *block : outer_) {
      size += codeSize(*block);
      if (!isOuter(*block) || !llvm::all_of(*block, [](const Instruction &each) {
            return each.is(Opcode::Bra) || (each.mnemonic().isPure() && !each.isMarker());
          }))
        return false;
    }
    return size <= maxOuterSize && outer_.size() <= maxOuterBlocks && exits_.size() <= maxExits &&
           llvm::all_of(inner_.parent->blocks, [](BasicBlock *block) {
             // Threads of different outer rounds will now run together.
             return llvm::none_of(*block, [](const Instruction &each) {
               return each.has(Effect::Convergent) || each.has(Effect::Synchronizes) ||
                      each.is(Opcode::Call) ||
                      (each.guard() && each.mnemonic().has(Modifier::Uni)) || each.is(Opcode::Brx);
             });
           });
  }

  /// Whether threads leave the inner loop by what they have found. One that counts is better left
  /// for ptxas to unroll.
  bool isSearch(const Uniformity &uniformity) const {
    auto leaves = [&](const BasicBlock *block) {
      return llvm::any_of(flow_.successors(*block), [&](const BasicBlock *next) {
        return !loops_.contains(inner_, *next) && !onlyTraps(*next);
      });
    };
    auto diverges = [&](const BasicBlock *block) {
      const Operand *guard = block->terminator() ? block->terminator()->guard() : nullptr;
      auto *reg = guard ? dyn_cast<Register>(guard->symbol()) : nullptr;
      return reg && !uniformity.isLikelyUniform(*reg);
    };
    return llvm::count_if(inner_.blocks, leaves) > 1 && llvm::any_of(exits_, diverges);
  }

  /// Each way out gets a copy of the outer loop's blocks, which leads back to the inner header. The
  /// blocks themselves are left for the way in.
  void merge() const {
    for (BasicBlock *exit : exits_)
      copyBlocksFor(exit, outer_, *exit);
  }

private:
  bool isOuter(const BasicBlock &block) const { return loops_.innermost(block) == inner_.parent; }

  const Loop &inner_;
  const ControlFlow &flow_;
  const Loops &loops_;
  /// The blocks of the outer loop that are not the inner's, and those that lead to them from there.
  SmallVector<BasicBlock *> outer_, exits_;
};

std::vector<LoopMerger> findMergers(Function &function, PassContext &context) {
  const auto &loops = context.get<Loops>(function);
  std::vector<LoopMerger> mergers;
  llvm::DenseSet<const Loop *> seen;
  for (BasicBlock *block : context.get<ControlFlow>(function).order()) {
    const Loop *loop = loops.innermost(*block);
    if (!loop || loop->header != block || !loop->parent || !seen.insert(loop->parent).second)
      continue;
    if (LoopMerger merger(*loop, function, context);
        merger.isSmall() && merger.isSearch(context.get<Uniformity>(function))) {
      seen.insert(loop);
      mergers.push_back(std::move(merger));
    }
  }
  return mergers;
}

Changed mergeLoops(Function &function, PassContext &context) {
  // Each filter of a chain adds a loop.
  constexpr unsigned maxRounds = 3;
  Changed changed = Changed::Nothing;
  for (unsigned round = 0; round != maxRounds; ++round) {
    std::vector<LoopMerger> mergers = findMergers(function, context);
    if (mergers.empty())
      break;
    for (const LoopMerger &merger : mergers)
      merger.merge();
    context.analyses().invalidate(function, changed = Changed::Everything);
    runOn(simplify, function, context);
    runOn(foldBooleans, function, context);
  }
  return changed;
}

} // namespace

std::unique_ptr<Pass> createMergeLoopsPass(PassOptions &options) {
  return makeFunctionPass(options, mergeLoops);
}

} // namespace ptxopt
