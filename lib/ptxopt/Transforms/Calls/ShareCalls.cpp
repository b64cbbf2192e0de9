// share-calls: lets the cases of a dispatch share one indirect call.
//
//   if (p == A) call a, (x);          if (p == A) f = a;
//   else call b, (x);            =>   else f = b;
//                                     call f, (x);
//
// Threads that make different calls wait for each other at a barrier whose state each level of a
// recursion saves on the stack. One call needs none, so the frame is as small as nvcc's.
//
// It edits the functions whose frames must stay small (see Driver/Budget.h), and those that the
// option only=GLOB names. It takes real addresses, so it runs after the passes that replace them.

#include "ptxopt/IR/Builder.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/NameFilter.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Normalize.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace ptxopt {
namespace {

using Cases = SmallVector<CallSite, 2>;

bool haveSamePieces(ArrayRef<CallValue> a, ArrayRef<CallValue> b) {
  return std::ranges::equal(a, b, [](const CallValue &x, const CallValue &y) {
    return std::ranges::equal(x.pieces, y.pieces, [](const auto &p, const auto &q) {
      return p.offset == q.offset && p.type == q.type && p.value == q.value;
    });
  });
}

/// Whether the call ends its block, and its callee can be called through a pointer.
bool isCase(const CallSite &call) {
  const Instruction &instruction = call.instruction();
  const Function *callee = call.directCallee();
  auto isInMemory = [](const CallValue &value) { return value.shape; };
  return callee && callee->isDefined() && !callee->signature.isVariadic() && call.isKnown() &&
         !instruction.guard() && instruction.parent()->fallthrough() &&
         &instruction == &*std::prev(instruction.parent()->end()) &&
         llvm::all_of(call.arguments, isInMemory) && llvm::all_of(call.results, isInMemory);
}

/// The calls that were made from one indirect call, and still differ only in their callee.
std::vector<Cases> findCases(Function &function) {
  llvm::MapVector<std::pair<BasicBlock *, uint32_t>, Cases> byOrigin;
  for (const CallSite &call : CallSite::collect(function)) {
    if (!isCase(call))
      continue;
    const Instruction &instruction = call.instruction();
    Cases &cases = byOrigin[{instruction.parent()->fallthrough(), instruction.sourceOffset()}];
    if (cases.empty() || (passSameValues(*cases.front().signature(), *call.signature()) &&
                          haveSamePieces(cases.front().arguments, call.arguments) &&
                          haveSamePieces(cases.front().results, call.results)))
      cases.push_back(call);
  }
  std::vector<Cases> found;
  for (Cases &cases : llvm::make_second_range(byOrigin))
    if (cases.size() > 1)
      found.push_back(std::move(cases));
  return found;
}

void share(Function &function, const Cases &cases) {
  Module &module = function.module();
  Register *target = function.createRegister(bitsType(module.pointerWidth()));
  CallSite shared = cases.front();
  // With a list in place of a prototype, nvlink counts no other unit's functions towards the
  // kernel.
  auto &targets = module.create<TargetList>();
  targets.targets = module.copy<Operand>(
      llvm::map_to_vector(cases, [](const CallSite &each) { return each.callee; }));
  shared.callee = target;
  shared.targets = &targets;

  BasicBlock &last = *cases.back().instruction().parent();
  BasicBlock &block = function.createBlock(&last);
  Instruction &call = shared.createFolded(module);
  // Threads that took different cases get here together.
  call.setMnemonic(Mnemonic::get(Opcode::Call));
  block.append(call);
  block.setFallthrough(last.fallthrough());
  for (const CallSite &each : cases) {
    Builder(each.instruction()).move(*target, each.callee);
    each.instruction().parent()->setFallthrough(&block);
    each.instruction().erase();
  }
}

class ShareCalls final : public Pass {
public:
  explicit ShareCalls(PassOptions &options) { options.takePatterns("only", filter_); }

  Expected<Changed> run(Module &module, PassContext &context) override {
    Changed changed = Changed::Nothing;
    for (Function *function : module.definedFunctions()) {
      if (!context.world().keepsFrameSmall(*function) &&
          (filter_.empty() || !filter_.accepts(function->name())))
        continue;
      changed |= normalize(*function, context.analyses());
      for (const Cases &cases : findCases(*function)) {
        context.remark(cases.front().instruction(),
                       Twine(cases.size()) + " cases share one indirect call, to save stack");
        share(*function, cases);
        changed = Changed::Everything;
      }
    }
    return changed;
  }

private:
  NameFilter filter_;
};

} // namespace

std::unique_ptr<Pass> createShareCallsPass(PassOptions &options) {
  return std::make_unique<ShareCalls>(options);
}

} // namespace ptxopt
