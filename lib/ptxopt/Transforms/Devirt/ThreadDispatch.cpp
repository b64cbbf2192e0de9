// thread-dispatch: where one dispatch is followed by others on the same pointer, or
// on the same object's vtable pointer, each case goes straight on to its case in the next.
//
//   switch (p) { A: a1; B: b1; }            switch (p) {
//   between;                          =>      A: a1; between; a2;
//   switch (p) { A: a2; B: b2; }              B: b1; between; b2; }
//
// See Utils/VersioningPolicy.h for the limits and the options.

#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/VersioningPolicy.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {

/// The blocks on the way from `head` to the dispatches, all of which it dominates.
static std::vector<BasicBlock *> blocksBetween(BasicBlock &head, ArrayRef<const Dispatch *> later,
                                               const ControlFlow &flow) {
  constexpr size_t maxBlocks = 4096;
  std::vector<BasicBlock *> blocks{&head};
  llvm::DenseSet<BasicBlock *> seen{&head};
  auto add = [&](BasicBlock *block) {
    if (seen.insert(block).second)
      blocks.push_back(block);
  };
  for (const Dispatch *dispatch : later)
    add(dispatch->tests.back().block);
  for (size_t index = 1; index != blocks.size(); ++index) {
    if (blocks.size() > maxBlocks)
      return {};
    llvm::for_each(flow.predecessors(*blocks[index]), add);
  }
  llvm::sort(blocks,
             [&](BasicBlock *a, BasicBlock *b) { return flow.position(*a) < flow.position(*b); });
  return blocks;
}

static bool isOnClass(const Dispatch &dispatch) {
  return isa<Variable>(dispatch.tests.front().constant.base);
}

/// Where a pointer is the same in all threads, as a kernel's argument is, all the code that tests
/// it can be copied, barriers and all. The kernel then runs as if it were a template.
static void specialize(ArrayRef<Dispatch> dispatches, Function &function, PassContext &context,
                       VersioningPlanner &planner) {
  constexpr size_t fewestDispatches = 4;
  const auto &flow = context.get<ControlFlow>(function);
  llvm::MapVector<Register *, SmallVector<const Dispatch *>> byKey;
  for (const Dispatch &dispatch : dispatches)
    byKey[&dispatch.key()].push_back(&dispatch);
  for (const auto &[key, same] : byKey) {
    if (same.size() < fewestDispatches || !context.get<Uniformity>(function).isUniform(*key))
      continue;
    BasicBlock *head = &same.front()->head();
    auto canStart = [&, &same = same](const BasicBlock &block) {
      return block.terminator() && !context.get<Loops>(function).innermost(block) &&
             llvm::all_of(same, [&](auto *each) { return flow.dominates(block, each->head()); });
    };
    while (head && !canStart(*head))
      head = flow.immediateDominator(*head);
    if (!head || !flow.dominates(*context.get<DefUse>(function).definition(*key)->parent(), *head))
      continue;
    Region region;
    region.key = key;
    region.isWhole = true;
    for (const Dispatch *dispatch : same)
      region.addConstants(*dispatch);
    region.blocks = blocksBetween(*head, same, flow);
    if (unsigned removed = region.blocks.empty() ? 0 : planner.consider(region, same, *key))
      context.remark(*same.front()->head().terminator(),
                     "all threads have one pointer, which is tested once for " + Twine(removed) +
                         " calls");
  }
}

static Changed threadDispatch(Function &function, PassContext &context,
                              VersioningPlanner &planner) {
  constexpr size_t maxFollowers = 32;
  const auto &flow = context.get<ControlFlow>(function);
  const auto &values = context.get<Values>(function);
  std::vector<Dispatch> dispatches = findDispatches(flow, values);

  specialize(dispatches, function, context, planner);

  // Only dispatches whose keys are one register, or come from one base, can be related.
  llvm::DenseMap<Symbol *, std::vector<const Dispatch *>> related;
  auto familyOf = [&](const Dispatch &dispatch) {
    auto home = homeOf(dispatch.key(), values);
    return home ? home->base : &dispatch.key();
  };
  for (const Dispatch &dispatch : dispatches)
    related[familyOf(dispatch)].push_back(&dispatch);

  for (const Dispatch &first : dispatches) {
    if (!planner.isFree(first.head()))
      continue;
    Region region;
    region.key = &first.key();
    region.home = homeOf(first.key(), values);
    if (region.home && mayClobberBetween(*values.origin(region.key), *first.head().terminator(),
                                         *region.home, values))
      region.home.reset();
    region.addConstants(first);

    SmallVector<const Dispatch *> later;
    ArrayRef<const Dispatch *> family = related[familyOf(first)];
    for (const Dispatch *other :
         ArrayRef(llvm::upper_bound(family, &first), family.end()).take_front(maxFollowers)) {
      auto home = homeOf(other->key(), values);
      if (flow.dominates(first.head(), other->head()) &&
          (&other->key() == region.key ||
           (home && region.home &&
            (home->isSameAs(*region.home) || (isOnClass(first) && isOnClass(*other))))))
        later.push_back(other);
    }

    // If the way to the last is too long, or has a barrier, nearer ones may still do.
    for (; !later.empty(); later.truncate(later.size() / 2)) {
      region.blocks = blocksBetween(first.head(), later, flow);
      unsigned removed = region.blocks.empty() ? 0 : planner.consider(region, later, first.key());
      if (!removed)
        continue;
      context.remark(*first.head().terminator(),
                     "this dispatch also decides " + Twine(removed) + " later on the same pointer");
      break;
    }
  }

  for (const Versioning &plan : planner.accepted())
    plan.apply([&](Builder &) { return plan.region().key; });
  return changedIf(!planner.accepted().empty());
}

std::unique_ptr<Pass> createThreadDispatchPass(PassOptions &options) {
  return makeVersioningPass(options, threadDispatch);
}

} // namespace ptxopt
