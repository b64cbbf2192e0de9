#include "ptxopt/Transforms/Devirt/UnreachedCalls.h"

#include "ptxopt/IR/Builder.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/TrialCopy.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {

static Instruction &replaceWithTrap(Instruction &call) {
  BasicBlock &block = *call.parent();
  block.split(call.getIterator());
  block.setFallthrough(nullptr);
  return Builder(block, &call).create(Mnemonic::get(Opcode::Trap), {});
}

static std::vector<Instruction *> instructionsOf(Function &function) {
  std::vector<Instruction *> all;
  function.forEachInstruction([&](Instruction &each) { all.push_back(&each); });
  return all;
}

/// Those of the calls that may still be the first of them to be made.
static std::vector<Instruction *>
findReached(Function &function, const llvm::DenseSet<Instruction *> &calls, PassContext &context) {
  TrialCopy trial(function, context.analyses());
  Function &copy = trial.function;
  // Each trap is known by a place in the source that nothing else has, which its copies keep.
  llvm::DenseMap<uint32_t, Instruction *> byPlace;
  for (auto [own, copied] : llvm::zip_equal(instructionsOf(function), instructionsOf(copy)))
    if (calls.contains(own)) {
      uint32_t place = INT32_MAX - byPlace.size();
      replaceWithTrap(*copied).setOrigin(nullptr, place);
      byPlace[place] = own;
    }
  runOn(simplify, copy, context);

  std::vector<Instruction *> reached;
  copy.forEachInstruction([&](Instruction &each) {
    if (Instruction *call = byPlace.lookup(each.sourceOffset()))
      reached.push_back(call);
  });
  return reached;
}

size_t removeUnreachedCalls(Function &function, ArrayRef<Instruction *> calls,
                            PassContext &context) {
  constexpr unsigned maxTries = 4;
  llvm::DenseSet<Instruction *> assumed(calls.begin(), calls.end());
  for (unsigned tries = 0; tries != maxTries && !assumed.empty(); ++tries) {
    std::vector<Instruction *> reached = findReached(function, assumed, context);
    for (Instruction *call : reached)
      assumed.erase(call);
    if (!reached.empty())
      continue;
    for (Instruction *call : calls)
      if (assumed.contains(call))
        replaceWithTrap(*call);
    context.analyses().invalidate(function, Changed::Everything);
    return assumed.size();
  }
  return 0;
}

} // namespace ptxopt
