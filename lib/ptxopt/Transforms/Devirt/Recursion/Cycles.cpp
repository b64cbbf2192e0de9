#include "ptxopt/Transforms/Devirt/Recursion/Cycles.h"

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Transforms/Utils/Edits.h"
#include "ptxopt/Transforms/Utils/Forwarding.h"
#include "ptxopt/Transforms/Utils/Inlining.h"
#include "ptxopt/Transforms/Utils/Normalize.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {

static std::optional<StringRef> whyNotFlattenAny(const Module &module, const PassContext &context) {
  if (!context.needs().flatRecursion)
    return "the pipeline does not ask for it";
  if (!context.world().isClosed)
    return "the world is open; build a whole program, or promise that with --closed-world";
  if (context.needs().checkedCalls)
    return "guard-calls checks the stack at each call";
  if (module.isDebug())
    return "the code was compiled with -G";
  if (module.version < PtxVersion{7, 3} ||
      module.architecture().value_or(Architecture()).number < 52 || module.pointerWidth() != 64)
    return "that needs PTX 7.3, sm_52 and 64-bit addresses";
  return std::nullopt;
}

std::optional<StringRef> whyNotFlatten(ArrayRef<Function *> members, bool isConvergent,
                                       const PassContext &context) {
  if (auto reason = whyNotFlattenAny(members.front()->module(), context))
    return reason;
  if (isConvergent)
    return "it may reach a barrier, a warp-wide instruction or a function of another module";
  auto canSave = [](const Register *reg) { return isScalar(*reg); };
  auto isOverAligned = [](const Variable *local) {
    return local->space == StateSpace::Local && local->effectiveAlignment() > 16;
  };
  auto canPlace = [](const Variable *local) {
    return local->space != StateSpace::Local || local->size();
  };
  for (Function *member : members) {
    if (context.world().keepsFrameSmall(*member))
      return "a stack frame of it would grow";
    if (auto reason = whyNotInlinable(*member))
      return reason;
    if (!llvm::all_of(member->registers(), canSave) || !llvm::all_of(member->locals, canPlace))
      return "it has a register or a variable of a kind that cannot be saved";
    if (llvm::any_of(member->locals, isOverAligned))
      return "a variable of it is aligned to over 16 bytes, and each level would be padded to that";
    bool passesPlainly = canForward(member->signature) && !member->isKernel;
    for (const CallSite &call : CallSite::collect(*member))
      if (call.isIndirect() || llvm::is_contained(members, &call.directCallee()->resolveAlias()))
        passesPlainly &= canForward(call);
    if (!passesPlainly)
      return "it passes its values in an unusual way";
  }
  return std::nullopt;
}

static Cycles::Shape findShape(Function &member, const CallPaths &paths, const Loops &loops) {
  llvm::SmallDenseSet<const CallSite *> calls;
  for (const CallPaths::Edge &edge : paths.edgesFrom(member))
    if (paths.groupOf(*edge.callee) == paths.groupOf(member)) {
      if (loops.innermost(*edge.call->instruction().parent()))
        return Cycles::Shape::Container;
      calls.insert(edge.call);
    }
  return calls.size() > 1 ? Cycles::Shape::Fork : Cycles::Shape::Wrapper;
}

bool usesHeap(const Function &function) {
  return llvm::any_of(function, [](const BasicBlock &block) {
    return llvm::any_of(block, [](const Instruction &each) {
      auto *callee = each.is(Opcode::Call) ? CallSite::calleeOf(each).plain<Function>() : nullptr;
      return callee && (callee->name() == "malloc" || callee->name() == "free");
    });
  });
}

size_t countIndirectCalls(Function &function) {
  return llvm::count_if(CallSite::collect(function), std::mem_fn(&CallSite::isIndirect));
}

uint64_t inlinedSize(ArrayRef<Function *> members, const CallPaths &paths, const CallGraph &graph) {
  llvm::DenseSet<Function *> parts(members.begin(), members.end());
  for (Function *function : paths.reachableFrom(members))
    for (const CallPaths::Edge &edge : paths.edgesFrom(*function))
      if (graph.isAddressTaken(*edge.callee))
        parts.insert(edge.callee);
  uint64_t size = 0;
  for (Function *part : parts)
    size += codeSize(*part);
  return size;
}

namespace {

/// What a member's arguments decide of its first call into the cycle.
enum class Descent : uint8_t {
  Fixed,
  /// Which child it takes, as in a decision tree.
  Chosen,
  /// Whether it goes deeper at all, as in a tree of bounding boxes.
  Pruned,
};

} // namespace

static Descent findDescent(Function &member, const CallPaths &paths, AnalysisManager &analyses) {
  const auto &flow = analyses.get<ControlFlow>(member);
  llvm::DenseSet<const BasicBlock *> descents;
  for (const CallPaths::Edge &edge : paths.edgesFrom(member))
    if (paths.groupOf(*edge.callee) == paths.groupOf(member))
      descents.insert(edge.call->instruction().parent());

  llvm::DenseSet<const Symbol *> varying;
  for (Variable *parameter :
       member.signature.parameters.drop_front(!member.signature.parameters.empty()))
    varying.insert(parameter);
  bool branches = false, returns = false;
  llvm::DenseSet<const BasicBlock *> beforeDescent{&member.entry()};
  for (BasicBlock *block : flow.order()) {
    if (!beforeDescent.contains(block) || descents.contains(block))
      continue;
    beforeDescent.insert(flow.successors(*block).begin(), flow.successors(*block).end());
    for (Instruction &instruction : *block) {
      bool varies = instruction.is(Opcode::Call);
      instruction.forEachSymbol([&](Operand &each) { varies |= varying.contains(each.symbol()); });
      branches |= varies && instruction.isTerminator();
      returns |= instruction.is(Opcode::Ret);
      instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
        if (varies && writes(access))
          varying.insert(&reg);
      });
    }
  }
  if (!branches)
    return Descent::Fixed;
  return returns ? Descent::Pruned : Descent::Chosen;
}

bool Cycles::isEvaluatedTree(ArrayRef<Function *> functions, const CallPaths &paths,
                             AnalysisManager &analyses) const {
  // A level's objects must fit in registers, as a point does.
  constexpr uint64_t maxLoopSize = 600, maxLocalBytes = 16;
  if (loopSize(*functions.front()) > maxLoopSize)
    return false;
  size_t forks = 0, containers = 0;
  for (Function *member : functions) {
    Descent descent = findDescent(*member, paths, analyses);
    if (descent == Descent::Pruned || localBytes(*member) > maxLocalBytes)
      return false;
    forks += descent == Descent::Fixed && shapeOf(*member) == Shape::Fork;
    containers += descent == Descent::Fixed && shapeOf(*member) == Shape::Container;
  }
  // One kind of list is seldom nested.
  return forks || containers > 1;
}

Cycles::Cycles(Module &module, PassContext &context) {
  if (!context.world().isClosed)
    return;
  CallPaths paths(module, context.analyses(), /*isClosedWorld=*/true);
  llvm::MapVector<size_t, std::vector<Function *>> cycles;
  llvm::DenseSet<size_t> indirect;
  for (Function *function : module.definedFunctions()) {
    size_t group = paths.groupOf(*function);
    for (const CallPaths::Edge &edge : paths.edgesFrom(*function))
      if (edge.call->isIndirect())
        for (size_t end : {group, paths.groupOf(*edge.callee)})
          indirect.insert(end);
    if (!paths.isConvergent(*function))
      independent_.insert(function);
    if (usesHeap(*function))
      setUp_.insert(function);
    if (!paths.isRecursive(*function))
      continue;
    recursive_.insert(function);
    cycles[group].push_back(function);
    Shape shape = findShape(*function, paths, context.get<Loops>(*function));
    members_[function] = {group, shape,
                          findDescent(*function, paths, context.analyses()) == Descent::Pruned};
  }

  // The calls that `paths` knows do not outlast normalize.
  for (const auto &[group, functions] : cycles)
    if (indirect.contains(group)) {
      loopSizes_[group] = inlinedSize(functions, paths, context.get<CallGraph>(module));
      if (context.needs().directCalls && isEvaluatedTree(functions, paths, context.analyses()))
        evaluatedTrees_.insert(group);
    }

  for (const auto &[group, functions] : cycles) {
    bool isCandidate = indirect.contains(group) && !whyNotFlattenAny(module, context);
    for (Function *member : isCandidate ? ArrayRef(functions) : std::nullopt)
      normalize(*member, context.analyses());
    if (!isCandidate || whyNotFlatten(functions, !isIndependent(*functions.front()), context))
      for (Function *member : functions)
        members_.erase(member);
  }
}

std::optional<Cycles::Shape> Cycles::shapeOf(const Function &function) const {
  auto member = members_.find(&function);
  return member == members_.end() ? std::nullopt : std::optional(member->second.shape);
}

bool Cycles::areTogether(const Function &a, const Function &b) const {
  return contains(a) && contains(b) && members_.at(&a).cycle == members_.at(&b).cycle;
}

} // namespace ptxopt
