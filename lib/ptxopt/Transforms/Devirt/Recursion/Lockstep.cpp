#include "ptxopt/Transforms/Devirt/Recursion/Lockstep.h"

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Analysis/DefUse.h"
#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/IR/CallSite.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Transforms/Utils/Promotion.h"

#include "llvm/ADT/SetVector.h"

#include <set>

namespace ptxopt {
namespace {

/// What a member does next that the loop sees: a call into the cycle, or its return, which is null.
class NextEvents {
public:
  using Events = std::set<const Instruction *>;

  NextEvents(Function &member, ArrayRef<Function *> members, const ControlFlow &flow)
      : flow_(flow) {
    member.forEachInstruction([&](Instruction &each) {
      auto *callee = each.is(Opcode::Call) ? CallSite::calleeOf(each).plain<Function>() : nullptr;
      if (callee && llvm::is_contained(members, &callee->resolveAlias()))
        calls_.insert(&each);
    });
    for (bool grew = true; std::exchange(grew, false);)
      for (BasicBlock *block : llvm::reverse(flow.order())) {
        Events events = from(*block, block->begin());
        grew |= std::exchange(atStart_[block], events) != events;
      }
  }

  const llvm::DenseSet<Instruction *> &calls() const { return calls_; }

  bool callsAgainAfter(Instruction &call) const {
    Events next = from(*call.parent(), std::next(call.getIterator()));
    return next.size() > next.count(nullptr);
  }

  /// Whether the way out of the block decides it.
  bool isDecidedBy(const BasicBlock &block) const {
    std::set<Events> ways;
    for (const BasicBlock *next : flow_.successors(block))
      ways.insert(atStart_.lookup(next));
    // One that only traps.
    ways.erase(Events());
    return ways.size() > 1;
  }

private:
  Events from(BasicBlock &block, BasicBlock::iterator start) const {
    Events events;
    for (Instruction &each : llvm::make_range(start, block.end())) {
      if (calls_.contains(&each))
        return {&each};
      if (each.is(Opcode::Ret))
        events.insert(nullptr);
    }
    for (const BasicBlock *next : flow_.successors(block))
      events.merge(atStart_.lookup(next));
    return events;
  }

  const ControlFlow &flow_;
  llvm::DenseSet<Instruction *> calls_;
  llvm::DenseMap<const BasicBlock *, Events> atStart_;
};

} // namespace

/// The instructions that depend on more than the node, which is the first argument.
static llvm::SetVector<Instruction *> findDataDependent(Function &member, const DefUse &defUse) {
  ArrayRef<Variable *> data = member.signature.parameters;
  // A dispatcher's last one is the node's class.
  data = data.drop_front(!data.empty()).drop_back(isDispatcher(member) && data.size() > 1);
  llvm::SetVector<Instruction *> found;
  member.forEachInstruction([&](Instruction &instruction) {
    instruction.forEachSymbol([&](Operand &operand) {
      auto *variable = dyn_cast<Variable>(operand.symbol());
      if (instruction.is(Opcode::Call) || llvm::is_contained(data, variable) ||
          (variable && variable->space == StateSpace::Local))
        found.insert(&instruction);
    });
  });
  for (size_t next = 0; next != found.size(); ++next)
    found[next]->forEachRegister([&](Operand &, Register &reg, Access access) {
      if (writes(access))
        found.insert(defUse.reads(reg).begin(), defUse.reads(reg).end());
    });
  return found;
}

/// Whether the function may see what another thread does meanwhile, as one does that waits for a
/// lock. A deeper thread could then wait for one that waits for it.
static bool mayPoll(Function &function, AnalysisManager &analyses) {
  bool polls = false;
  function.forEachInstruction([&](Instruction &each) {
    if (each.is(Opcode::Atom)) {
      auto *result = each.operand(0).plain<Register>();
      polls |= !result || !analyses.get<DefUse>(function).reads(*result).empty();
    } else if (!each.is(Opcode::Call) && !each.is(Opcode::Red)) {
      polls |= each.has(Effect::Synchronizes) && each.has(Effect::ReadsMemory);
    }
  });
  return polls;
}

bool needsLockstep(ArrayRef<Function *> members, const CallPaths &paths,
                   AnalysisManager &analyses) {
  // The threads find the deepest of them with `redux`.
  const Module &module = members.front()->module();
  if (module.architecture().value_or(Architecture()).number < 80)
    return false;
  // A search of a binary tree has so few kinds of step that a round costs little whatever its
  // threads are at, and it is faster if none waits.
  constexpr size_t mostInSearch = 3;
  size_t followed = 0;
  bool loops = false, skips = false;
  for (Function *member : members) {
    NextEvents events(*member, members, analyses.get<ControlFlow>(*member));
    for (Instruction *call : events.calls()) {
      followed += events.callsAgainAfter(*call);
      loops |= analyses.get<Loops>(*member).innermost(*call->parent()) != nullptr;
    }
    skips |= llvm::any_of(findDataDependent(*member, analyses.get<DefUse>(*member)),
                          [&](const Instruction *each) {
                            return each->isTerminator() && events.isDecidedBy(*each->parent());
                          });
  }
  return skips && (loops || followed > mostInSearch) &&
         llvm::none_of(paths.reachableFrom(members), [&](Function *each) {
           return each->isDefined() && mayPoll(*each, analyses);
         });
}

} // namespace ptxopt
