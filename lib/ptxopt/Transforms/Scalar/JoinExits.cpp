// join-exits: where many loops can leave for the same places, gives each one way out.
//
//   loop { ... goto A; ... goto B; }     =>     loop { ... way = 0; break; ... way = 1; break; }
//                                               if (way == 0) goto A; else goto B;
//
// That is what the copies of a loop look like, and a dispatch whose cases have loops. ptxas 13.0
// keeps a convergence barrier for each such loop until the ways meet, and has only a dozen. Past
// that it leaves out the barriers inside the loops, and the threads of a warp run one by one.
//
// thread-branches would undo this, so it runs after the last simplify.

#include "ptxopt/Analysis/LiveRegisters.h"
#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Analysis/Traps.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Edits.h"
#include "ptxopt/Transforms/Utils/FunctionPass.h"
#include "ptxopt/Transforms/Utils/JumpTable.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {
namespace {

/// How many loops may leave for one block. The code in them needs barriers too.
constexpr unsigned maxLoopsPerExit = 4;
/// More would need a jump table.
constexpr size_t maxExits = 8;
/// For each way out. With more values than this, the kernel spills in any case.
constexpr size_t maxCleared = 64;

/// A loop's header, and all that it dominates.
struct Region {
  BasicBlock *header;
  SmallVector<BasicBlock *, 4> exits;
  /// The first, whose source line the new code gets.
  const Instruction *branch;
};

/// Those with several exits, outermost first.
std::vector<Region> findRegions(const ControlFlow &flow, const Loops &loops) {
  llvm::DenseMap<BasicBlock *, SmallVector<BasicBlock *, 4>> frontiers;
  for (BasicBlock *exit : flow.order()) {
    if (endsInTrap(*exit))
      continue;
    llvm::SmallDenseSet<BasicBlock *> seen;
    for (BasicBlock *block : flow.predecessors(*exit))
      for (; !flow.dominates(*block, *exit) && seen.insert(block).second;
           block = flow.immediateDominator(*block))
        if (const Loop *loop = loops.innermost(*block); loop && loop->header == block)
          frontiers[block].push_back(exit);
  }
  std::vector<Region> regions;
  for (BasicBlock *header : flow.order())
    if (auto exits = frontiers.lookup(header); exits.size() > 1) {
      BasicBlock *fork = header;
      while (!fork->terminator())
        fork = fork->fallthrough();
      regions.push_back({header, std::move(exits), fork->terminator()});
    }
  return regions;
}

void join(const Region &region, const ControlFlow &flow, const LiveRegisters &live) {
  Function &function = region.header->parent();
  llvm::BitVector liveAtAny;
  for (BasicBlock *exit : region.exits)
    liveAtAny |= live.atStart(*exit);

  auto sourcesOf = [&](BasicBlock *exit) {
    return llvm::make_filter_range(flow.predecessors(*exit), [&](BasicBlock *from) {
      return flow.dominates(*region.header, *from);
    });
  };
  BasicBlock *last = region.header;
  for (BasicBlock *exit : region.exits)
    for (BasicBlock *from : sourcesOf(exit))
      last = flow.position(*from) > flow.position(*last) ? from : last;

  BasicBlock &meeting = function.createBlock(last);
  Register &way = *function.createRegister(Type::B32);
  for (auto [index, exit] : llvm::enumerate(region.exits)) {
    BasicBlock &edge = function.createBlock(last);
    Builder builder(edge, region.branch);
    builder.move(way, Operand::integer(index));
    // To ptxas this may now lead to any exit, whose values would then be live from the start.
    llvm::BitVector unused = liveAtAny;
    unused.reset(live.atStart(*exit));
    if (unused.count() <= maxCleared)
      for (unsigned id : unused.set_bits())
        if (Register &reg = *function.registers()[id]; isScalar(reg))
          builder.move(reg, Operand::integer(0));
    edge.setFallthrough(&meeting);
    for (BasicBlock *from : sourcesOf(exit))
      from->redirectEdges([&, exit = exit](BasicBlock *to) { return to == exit ? &edge : to; });
  }
  emitSwitch(meeting, way, SmallVector<Operand>(region.exits.begin(), region.exits.end()),
             *region.branch);
}

Changed joinExits(Function &function, PassContext &context) {
  const auto &flow = context.get<ControlFlow>(function);
  std::vector<Region> regions = findRegions(flow, context.get<Loops>(function));
  llvm::DenseMap<BasicBlock *, unsigned> loopCounts;
  for (const Region &region : regions)
    for (BasicBlock *exit : region.exits)
      ++loopCounts[exit];

  std::vector<Region> chosen;
  for (Region &region : regions) {
    auto isCrowded = [&](BasicBlock *exit) { return loopCounts[exit] > maxLoopsPerExit; };
    auto contains = [&](const Region &outer) {
      return flow.dominates(*outer.header, *region.header);
    };
    if (region.exits.size() <= maxExits && llvm::any_of(region.exits, isCrowded) &&
        llvm::none_of(chosen, contains))
      chosen.push_back(std::move(region));
  }
  if (chosen.empty())
    return Changed::Nothing;
  LiveRegisters live(function, flow);
  for (const Region &region : chosen)
    join(region, flow, live);
  return Changed::Everything;
}

} // namespace

std::unique_ptr<Pass> createJoinExitsPass(PassOptions &options) {
  return makeFunctionPass(options, joinExits);
}

} // namespace ptxopt
