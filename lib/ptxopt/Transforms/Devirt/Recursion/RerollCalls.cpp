// reroll-calls: makes one call of the copies that unrolling has made of it.
//
//   a;  p->hit(x);              a;  round = 0;  object = p;  argument = x;
//   b;  q->hit(y);     =>       for (;;) { object->hit(argument);
//   c;                                     if (round == 1) break;
//                                          b;  round = 1;  object = q;  argument = y; }
//                               c;
//
// To nvcc a virtual call is one instruction, so it unrolls the loop around it, 50 times in some
// path tracers. Each call into a recursion then gets its own copy of that recursion's loop, and the
// kernel no longer fits the instruction cache. The code between the calls stays as it is, since
// nvcc makes each round a little different.
//
// A round begins at a call into a recursion, and its other calls are merged too. Any calls
// could be merged in this way; the conditions on their places keep each loop natural.
//
// Options:
//   max-copies=N   The size of the recursion, times the further rounds, that is left as it is.

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Devirt/Recursion/Cycles.h"
#include "ptxopt/Transforms/Devirt/Recursion/MergeCalls.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {
namespace {

struct Candidate {
  MergeableCall call;
  /// The size of the largest recursion that it leads into, or zero.
  uint64_t loopSize;

  Instruction &instruction() const { return call.site.instruction(); }
};

/// The calls of one loop, or of none, in reverse post-order.
using Candidates = std::vector<Candidate>;

class RerollCalls final : public Pass {
public:
  explicit RerollCalls(PassOptions &options) : maxCopies_(options.takeNumber("max-copies", 1200)) {}

  Expected<Changed> run(Module &module, PassContext &context) override {
    if (!context.get<CallGraph>(module).hasIndirectCalls())
      return Changed::Nothing;
    Cycles cycles(module, context);

    // All are found first, while the analyses of the module hold.
    llvm::MapVector<Function *, std::vector<Rounds>> plans;
    for (const auto &[caller, calls] : findCopiedCalls(module, context.analyses()))
      if (cycles.isIndependent(*caller) && !context.world().keepsFrameSmall(*caller))
        for (const auto &[loop, candidates] : findCandidates(*caller, calls, cycles, context))
          for (ArrayRef<Candidate> rest = candidates; !rest.empty();)
            if (Rounds copies = takeRounds(rest, context); !copies.empty())
              plans[caller].push_back(std::move(copies));

    for (auto &[caller, runs] : plans) {
      mergeCalls(runs, context.analyses());
      context.analyses().invalidate(*caller, Changed::Everything);
      runOn(simplify, *caller, context);
    }
    return Changed::Everything;
  }

private:
  static llvm::MapVector<const Loop *, Candidates> findCandidates(Function &caller,
                                                                  ArrayRef<CopiedCall> calls,
                                                                  const Cycles &cycles,
                                                                  PassContext &context) {
    llvm::MapVector<const Loop *, Candidates> found;
    for (const auto &[instruction, targets, call] : calls) {
      const Loop *loop = context.get<Loops>(caller).innermost(*instruction->parent());
      uint64_t loopSize = 0;
      // The calls of a tree's node share one copy of everything already.
      for (Function *target : targets)
        if (cycles.contains(*target) && (loop || !cycles.areTogether(caller, *target)))
          loopSize = std::max(loopSize, cycles.loopSize(*target));
      if (call)
        found[loop].push_back({*call, loopSize});
    }
    // A direct call between the rounds of a virtual one, as to a tree's constructor, would end
    // them.
    auto isDirect = [](const Candidate &each) { return !each.call.vtableLoad; };
    for (Candidates &candidates : llvm::make_second_range(found))
      if (llvm::any_of(candidates, [&](auto &each) { return each.loopSize && !isDirect(each); }))
        std::erase_if(candidates, isDirect);
    return found;
  }

  /// Takes the first call off `rest`, and if it begins rounds that are worth merging, those too.
  Rounds takeRounds(ArrayRef<Candidate> &rest, PassContext &context) const {
    const Candidate &first = rest.front();
    rest = rest.drop_front();
    if (!first.loopSize)
      return {};
    Function &caller = first.instruction().parent()->parent();
    const auto &flow = context.get<ControlFlow>(caller);
    const auto &values = context.get<Values>(caller);
    auto dominates = [&](const Candidate &earlier, const Candidate &later) {
      return flow.dominates(*earlier.instruction().parent(), *later.instruction().parent());
    };

    std::vector<std::vector<const Candidate *>> rounds = {{&first}};
    for (const Candidate &next : rest) {
      if (!dominates(*rounds.back().front(), next))
        continue;
      if (next.call.isLike(first.call, values))
        rounds.emplace_back();
      rounds.back().push_back(&next);
    }
    if ((rounds.size() - 1) * first.loopSize <= maxCopies_ ||
        !context.mayChange(first.instruction()))
      return {};

    Rounds copies;
    const Candidate *last = &first;
    for (size_t place = 0; place != rounds.front().size(); ++place) {
      auto differs = [&](ArrayRef<const Candidate *> round) {
        return place >= round.size() ||
               !round[place]->call.isLike(rounds.front()[place]->call, values);
      };
      rounds.erase(llvm::find_if(rounds, differs), rounds.end());
      if (rounds.size() < 2)
        break;
      copies.emplace_back();
      for (ArrayRef<const Candidate *> round : rounds) {
        copies.back().push_back(round[place]->call);
        last = std::max(last, round[place]);
        if (HostProgram *host = context.world().host)
          host->noteFurtherCall(rounds.front()[place]->instruction().sourceOffset(),
                                round[place]->instruction().sourceOffset());
      }
    }
    rest = ArrayRef(last + 1, rest.end());
    context.remark(first.instruction(),
                   Twine(copies.front().size()) +
                       " calls in a row became one, so that they share their targets' code");
    return copies;
  }

  unsigned maxCopies_;
};

} // namespace

std::unique_ptr<Pass> createRerollCallsPass(PassOptions &options) {
  return std::make_unique<RerollCalls>(options);
}

} // namespace ptxopt
