#include "ptxopt/Transforms/Devirt/DeadFallbacks.h"

#include "ptxopt/IR/Builder.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/TrialCopy.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {

static Instruction &replaceWithTrap(Instruction &fallback) {
  BasicBlock &block = *fallback.parent();
  block.split(fallback.getIterator());
  block.setFallthrough(nullptr);
  return Builder(block, &fallback).create(Mnemonic::get(Opcode::Trap), {});
}

static std::vector<Instruction *> instructionsOf(Function &function) {
  std::vector<Instruction *> all;
  function.forEachInstruction([&](Instruction &each) { all.push_back(&each); });
  return all;
}

void simplifyFully(Function &function, PassContext &context) {
  constexpr unsigned maxRuns = 4;
  for (unsigned run = 0; run != maxRuns; ++run)
    if (runOn(simplify, function, context) == Changed::Nothing)
      break;
}

/// Those of the fallbacks that may still be the first of them to run.
static std::vector<Instruction *> findReached(Function &function,
                                              const llvm::DenseSet<Instruction *> &fallbacks,
                                              PassContext &context) {
  TrialCopy trial(function, context.analyses());
  Function &copy = trial.function;
  // Each trap is known by a place in the source that nothing else has, which its copies keep.
  llvm::DenseMap<uint32_t, Instruction *> byPlace;
  for (auto [own, copied] : llvm::zip_equal(instructionsOf(function), instructionsOf(copy)))
    if (fallbacks.contains(own)) {
      uint32_t place = INT32_MAX - byPlace.size();
      replaceWithTrap(*copied).setOrigin(nullptr, place);
      byPlace[place] = own;
    }
  simplifyFully(copy, context);

  std::vector<Instruction *> reached;
  copy.forEachInstruction([&](Instruction &each) {
    if (Instruction *fallback = byPlace.lookup(each.sourceOffset()))
      reached.push_back(fallback);
  });
  return reached;
}

size_t removeDeadFallbacks(Function &function, ArrayRef<Instruction *> fallbacks,
                           PassContext &context) {
  constexpr unsigned maxTries = 4;
  llvm::DenseSet<Instruction *> assumed(fallbacks.begin(), fallbacks.end());
  for (unsigned tries = 0; tries != maxTries && !assumed.empty(); ++tries) {
    std::vector<Instruction *> reached = findReached(function, assumed, context);
    for (Instruction *fallback : reached)
      assumed.erase(fallback);
    if (!reached.empty())
      continue;
    for (Instruction *fallback : fallbacks)
      if (assumed.contains(fallback))
        replaceWithTrap(*fallback);
    context.analyses().invalidate(function, Changed::Everything);
    return assumed.size();
  }
  return 0;
}

} // namespace ptxopt
