// inline: copies small callees into their callers, callees first, and simplifies
// each caller before it is weighed in its turn. ptxas does not inline a function
// that nvcc left out of line.
//
// Options:
//   threshold=N   The size of a callee that is inlined with no special reason.
//   growth=N      How much one caller may grow.
//   module-growth=N  How much the module may grow, besides doubling.
//   for-dispatch  Leave the calls that nvcc itself chose not to inline, unless
//                 the callee is tiny, makes indirect calls, leads to a recursion that will
//                 become a loop, or came from another unit.

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Analysis/Liveness.h"
#include "ptxopt/Analysis/PointerTrace.h"
#include "ptxopt/Analysis/VirtualBases.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Transforms/Devirt/Recursion/Cycles.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"
#include "ptxopt/Transforms/Utils/Inlining.h"
#include "ptxopt/Transforms/Utils/Normalize.h"
#include "ptxopt/Transforms/Utils/Promotion.h"
#include "ptxopt/Transforms/Utils/RegisterLimits.h"

namespace ptxopt {
namespace {

/// No larger than the call that it replaces.
constexpr unsigned tinySize = 12;
/// How much a caller's stack frame may grow, and how much above a recursion, which is enough for
/// the scratch space of a sine.
constexpr uint64_t maxFrameGrowth = 1024, maxGrowthAboveRecursion = 32;
/// The same for a function whose recursion will become a loop.
constexpr uint64_t maxGrowthInLoop = 128;
/// A dispatch with more cases than this gets no more room than one with this many.
constexpr size_t manyCases = 24;
/// In a chain of calls the innermost body is copied once for each level.
constexpr unsigned maxNesting = 32;

/// Whether each value fits the callee's declaration of it.
bool passesAsDeclared(ArrayRef<CallValue> values, ArrayRef<Variable *> declared) {
  auto fits = [](const CallValue &value, const Variable *variable) {
    uint64_t size = variable->size().value_or(0);
    return llvm::all_of(value.pieces, [&](const CallValue::Piece &piece) {
      auto *reg = piece.value.plain<Register>();
      if (piece.value.isComposite() || (reg && reg->isVector()))
        return false;
      if (variable->reg)
        return !value.shape && (!reg || bitWidth(reg->type()) == bitWidth(variable->type));
      if (!value.shape)
        return reg ? byteSize(reg->type()) == size : piece.value.is(Operand::Kind::Integer);
      return piece.offset >= 0 && piece.offset + byteSize(piece.type) <= size;
    });
  };
  return std::equal(values.begin(), values.end(), declared.begin(), declared.end(), fits);
}

/// The blocks that run only if an object's first word is no known vtable pointer, which is rare.
llvm::DenseSet<BasicBlock *> findColdBlocks(Function &function, PassContext &context) {
  const auto &flow = context.get<ControlFlow>(function);
  llvm::DenseSet<BasicBlock *> cold;
  for (const Dispatch &dispatch : findDispatches(flow, context.get<Values>(function))) {
    BasicBlock *fallback = dispatch.tests.back().successor(false);
    if (isa<Variable>(dispatch.tests.back().constant.base) &&
        flow.predecessors(*fallback).size() == 1)
      cold.insert(fallback);
  }
  for (BasicBlock *block : flow.order())
    if (cold.contains(flow.immediateDominator(*block)))
      cold.insert(block);
  return cold;
}

/// For each function that a case of a dispatch calls, the most cases that such a dispatch has.
llvm::DenseMap<Function *, size_t> countCases(Module &module, PassContext &context) {
  llvm::DenseMap<Function *, size_t> counts;
  for (Function *function : module.definedFunctions()) {
    if (!function->isNormalized)
      continue;
    for (const Dispatch &dispatch :
         findDispatches(context.get<ControlFlow>(*function), context.get<Values>(*function))) {
      llvm::SmallDenseSet<Function *> callees;
      for (const AddressTest &test : dispatch.tests)
        if (BasicBlock &block = *test.successor(true);
            !block.empty() && block.begin()->is(Opcode::Call))
          callees.insert(CallSite(*block.begin()).directCallee());
      for (Function *callee : callees)
        counts[callee] = std::max<size_t>(counts[callee], callees.size());
    }
  }
  return counts;
}

/// How many copies of each function ptxas makes: in a whole program, one for each kernel.
llvm::DenseMap<Function *, unsigned> countCopies(Module &module, const CallGraph &graph) {
  llvm::DenseMap<Function *, unsigned> copies;
  for (Function *kernel : module.definedFunctions())
    if (kernel->isKernel)
      for (Function *function : graph.calledFrom(kernel))
        ++copies[function];
  return copies;
}

unsigned countCallers(Function &function, const CallGraph &graph) {
  llvm::SmallDenseSet<Function *> callers;
  for (const CallSite *call : graph.callsTo(function))
    callers.insert(&call->instruction().parent()->parent());
  return callers.size();
}

/// This cannot be told once the functions have been inlined. One that is not convergent calls
/// nothing unknown.
void markNeverReentered(Module &module, const CallPaths &paths) {
  for (Function *function : module.definedFunctions())
    if (!paths.isRecursive(*function) && !paths.isConvergent(*function))
      for (Variable *local : function->locals)
        local->isNeverReentered = true;
}

class Inline final : public Pass {
public:
  explicit Inline(PassOptions &options)
      : threshold_(options.takeNumber("threshold", 400)),
        maxGrowth_(options.takeNumber("growth", 12000)),
        moduleRoom_(options.takeNumber("module-growth", 24000)),
        isForDispatch_(options.takeFlag("for-dispatch")) {}

  Expected<Changed> run(Module &module, PassContext &context) override {
    context_ = &context;
    // Not from the analysis manager, which would drop it at the first change.
    graph_.emplace(module, context.analyses());
    cases_ = countCases(module, context);
    if (!context.world().isRelocatable)
      copies_ = countCopies(module, *graph_);
    for (Function *function : module.definedFunctions()) {
      moduleRoom_ += copiesOf(*function) * codeSize(*function);
      callers_[function] = countCallers(*function, *graph_);
    }
    findLoops(module);

    CallInliner inliner(module);
    for (const std::vector<Function *> &component : graph_->components())
      for (Function *function : component)
        if (function->isDefined())
          visit(*function, inliner);
    return changed_;
  }

private:
  /// What the cost model knows of a callee, whose own calls have been dealt with.
  struct Summary {
    std::optional<StringRef> obstacle;
    unsigned size;
    unsigned pressure;
    uint64_t frame;
    /// Whether it makes no call, so that its variables can share their space with other callees'.
    bool isLeaf;
  };

  /// What a caller has spent.
  struct Growth {
    unsigned size = 0;
    uint64_t ownFrames = 0;
    uint64_t sharedFrame = 0;
    /// The part of `ownFrames` that lay above a recursion before it was inlined, too.
    uint64_t framesOnWays = 0;
    /// For `size`, while it takes in the calls that copies of recursive functions have brought.
    std::optional<unsigned> limitBelowRecursion;
  };

  uint64_t copiesOf(Function &function) const { return std::max(copies_.lookup(&function), 1U); }

  void findLoops(Module &module) {
    CallPaths paths(module, context_->analyses(), context_->world().isClosed);
    auto leadsOn = [&](const CallSite &call) {
      Function *callee = call.directCallee() ? &call.directCallee()->resolveAlias() : nullptr;
      return flattened_.contains(callee) || waysIntoLoops_.contains(callee);
    };
    markNeverReentered(module, paths);
    for (ArrayRef<Function *> members : graph_->components()) {
      Function &first = *members.front();
      if (!graph_->isRecursive(first)) {
        if (llvm::any_of(graph_->callsIn(first), leadsOn))
          waysIntoLoops_.insert(&first);
      } else if (llvm::all_of(members, std::mem_fn(&Function::isNormalized)) &&
                 !whyNotFlatten(members, paths.isConvergent(first), *context_)) {
        flattened_.insert(members.begin(), members.end());
      }
    }
  }

  bool bringsLoopNearer(Function &callee) const {
    return !isSetUp_ && waysIntoLoops_.contains(&callee);
  }

  bool isCandidate(Function &caller, const CallSite &call) const {
    Function *callee = call.directCallee() ? &call.directCallee()->resolveAlias() : nullptr;
    if (!callee || !callee->isDefined() || callee->isKernel || flattened_.contains(callee) ||
        isRare(*callee))
      return false;
    if (!isForDispatch_ || hasDispatch_.contains(callee) || bringsLoopNearer(*callee))
      return true;
    return hasDispatch_.contains(&caller) &&
           (graph_->isAddressTaken(*callee) || callee->linkage != Linkage::Internal ||
            codeSize(*callee) <= tinySize);
  }

  void prepare(Function &function) {
    changed_ |= normalize(function, context_->analyses());
    if (context_->mayChange(function))
      changed_ |= runOn(simplify, function, *context_);
  }

  /// portable-calls puts a search of the host's vtables at each read of a virtual base's offset.
  unsigned finalSize(Function &callee) const {
    constexpr unsigned searchSize = 60;
    const HostProgram *host = context_->world().host;
    bool getsSearches = context_->needs().hostAddresses && host && host->hasVirtualBases();
    return codeSize(callee) +
           (getsSearches ? searchSize * findOffsetLoads(callee, context_->analyses()).size() : 0);
  }

  const Summary &summaryOf(Function &callee) {
    if (auto known = summaries_.find(&callee); known != summaries_.end())
      return known->second;
    prepare(callee);
    return summaries_[&callee] = {whyNotInlinable(callee), finalSize(callee),
                                  context_->get<Liveness>(callee).peakPressure(),
                                  localBytes(callee), CallSite::collect(callee).empty()};
  }

  void visit(Function &caller, CallInliner &inliner) {
    if (caller.isNormalized && !summaries_.contains(&caller))
      hasDispatch_.insert(&caller);
    isSetUp_ = usesHeap(caller);
    if (llvm::none_of(CallSite::collect(caller),
                      [&](const CallSite &call) { return isCandidate(caller, call); }))
      return;
    hasDispatch_.insert(&caller);
    prepare(caller);

    // The copy of a recursive function brings calls that only its recursion kept in place.
    Growth growth;
    llvm::DenseSet<const Instruction *> decided;
    if (inlineCalls(caller, inliner, growth, decided, /*takesRecursive=*/true)) {
      growth.limitBelowRecursion = growth.size + 2 * threshold_;
      inlineCalls(caller, inliner, growth, decided, /*takesRecursive=*/false);
    }
  }

  /// Returns whether it inlined a recursive function.
  bool inlineCalls(Function &caller, CallInliner &inliner, Growth &growth,
                   llvm::DenseSet<const Instruction *> &decided, bool takesRecursive) {
    // Decide on all calls first, while the caller's analyses hold.
    cold_ = findColdBlocks(caller, *context_);
    isSetUp_ = usesHeap(caller);
    SmallVector<std::pair<Instruction *, Function *>> chosen;
    for (const CallSite &call : CallSite::collect(caller)) {
      if (!isCandidate(caller, call) || !decided.insert(&call.instruction()).second)
        continue;
      Function &callee = call.directCallee()->resolveAlias();
      if (!takesRecursive && graph_->isRecursive(callee))
        continue;
      std::string reason = decide(caller, call, callee, growth);
      if (reason.empty() && !context_->mayChange(call.instruction()))
        reason = "it is past -opt-bisect-limit";
      if (reason.empty())
        chosen.emplace_back(&call.instruction(), &callee);
      if (context_->wantsRemarks())
        context_->remark(call.instruction(), "'" + demangle(callee.name()) + "' " +
                                                 (reason.empty() ? "" : "not ") + "inlined into '" +
                                                 demangle(caller.name()) + "'" +
                                                 (reason.empty() ? "" : ": ") + reason);
    }

    // From the last, so that splitting a block moves each instruction only once.
    SmallVector<SmallVector<Variable *>, 0> variables;
    for (auto [call, callee] : llvm::reverse(chosen)) {
      variables.push_back(inliner.inlineCall(*call, *callee));
      nesting_[&caller] = std::max(nesting_.lookup(&caller), nesting_.lookup(callee) + 1);
    }
    context_->analyses().invalidate(caller, changedIf(!chosen.empty()));
    changed_ |= changedIf(!chosen.empty());
    prepare(caller);
    shareFrames(caller, variables);
    return llvm::any_of(chosen, [&](auto choice) { return graph_->isRecursive(*choice.second); });
  }

  /// An object that is lent to a call stays apart, since later passes may yet free it from the
  /// stack.
  void shareFrames(Function &caller, MutableArrayRef<SmallVector<Variable *>> ofCalls) {
    llvm::DenseSet<Variable *> declared(caller.locals.begin(), caller.locals.end());
    for (SmallVector<Variable *> &variables : ofCalls)
      llvm::erase_if(variables, [&](Variable *variable) {
        return !declared.contains(variable) || !variable->size() ||
               !tracePointer(caller, *variable, context_->analyses()).loans.empty();
      });
    context_->analyses().invalidate(
        caller, changedIf(shareStackSpace(caller, ofCalls), Changed::Instructions));
  }

  /// Whether inlining may free an object from the stack, or resolve a dispatch in the callee.
  bool passesKnownAddress(Function &caller, const CallSite &call) const {
    const auto &values = context_->get<Values>(caller);
    for (const CallValue &argument : call.arguments)
      for (const CallValue::Piece &piece : argument.pieces)
        if (auto value = values.of(piece.value); value && value->isConstant() && !value->isNumber())
          return true;
    return false;
  }

  /// Where the depth of the stack is not known, the user has chosen a limit that just fits.
  /// `frameGrowth` is that of the caller with this call.
  bool endangersRecursion(Function &caller, Function &callee, const Summary &summary,
                          uint64_t frameGrowth) const {
    // A loop keeps the objects of a callee that does not recurse out of its levels.
    if (flattened_.contains(&caller))
      return summary.frame && (graph_->isRecursive(callee) || frameGrowth > maxGrowthInLoop);
    return (graph_->reachesRecursion(caller) && frameGrowth > maxGrowthAboveRecursion) ||
           (graph_->isRecursive(caller) && (summary.frame || summary.size > tinySize));
  }

  /// Returns why the call stays, or an empty string.
  std::string decide(Function &caller, const CallSite &call, Function &callee, Growth &growth) {
    if (graph_->isInSameComponent(caller, callee))
      return "the call is recursive";
    if (callee.staysShared)
      return "so many copies would not fit the instruction cache";
    if (context_->world().keepsFrameSmall(caller))
      return "the caller is recursive, and its stack frame would grow";
    if (context_->world().keepsFrameSmall(callee) && countIndirectCalls(callee))
      return "its calls stay indirect";
    if (call.directCallee()->linkage == Linkage::Weak && !context_->world().isClosed)
      return "it is weak, so another module may replace it";
    if (callee.signature.isVariadic())
      return "it is variadic";
    if (!CallSite(call.instruction()).isKnown() || call.instruction().guard() ||
        !passesAsDeclared(call.arguments, callee.signature.parameters) ||
        !passesAsDeclared(call.results, callee.signature.results))
      return "the call passes its values in an unusual way";
    if (nesting_.lookup(&callee) >= maxNesting)
      return "it already holds " + std::to_string(maxNesting) + " levels of inlined calls";
    Summary summary = summaryOf(callee);
    if (summary.obstacle)
      return summary.obstacle->str();

    Growth grown = growth;
    grown.ownFrames += summary.isLeaf ? 0 : summary.frame;
    grown.sharedFrame = std::max(grown.sharedFrame, summary.isLeaf ? summary.frame : 0);
    grown.framesOnWays += bringsLoopNearer(callee) ? summary.frame : 0;
    uint64_t frame = grown.ownFrames + grown.sharedFrame;
    if (endangersRecursion(caller, callee, summary, frame - std::min(frame, grown.framesOnWays)))
      return "it would enlarge a stack frame on the way to a recursive call";
    if (frame > maxFrameGrowth)
      return "the caller's stack frame would grow too much; its arrays are indexed by variables, "
             "or their addresses are kept";

    if (summary.size > tinySize) {
      if (uint64_t allowed = allowedSize(caller, call, callee); summary.size > allowed)
        return "its size is " + std::to_string(summary.size) + ", over " + std::to_string(allowed) +
               "; optimize:threshold=N scales that limit";
      grown.size += summary.size;
      if (growth.limitBelowRecursion && grown.size > *growth.limitBelowRecursion)
        return "the copies of a recursion's first level have too many calls";
      if (grown.size > maxGrowth_)
        return "the caller has grown too much; optimize:growth=N raises that limit";
      if (copiesOf(caller) * summary.size > moduleRoom_)
        return "the module has grown too much; optimize:module-growth=N raises that limit";
      unsigned pressure =
          summary.pressure + context_->get<Liveness>(caller).pressureAcross(call.instruction());
      if (pressure > registerLimitOf(caller))
        return "it would need about " + std::to_string(pressure) + " registers, of " +
               std::to_string(registerLimitOf(caller)) + "; looser launch bounds would make room";
      moduleRoom_ -= copiesOf(caller) * summary.size;
    }
    growth = grown;
    return {};
  }

  uint64_t sizeWorthInlining(Function &caller, const CallSite &call, Function &callee) const {
    uint64_t usual = threshold_;
    if (bringsLoopNearer(callee))
      return usual * 16;
    if ((passesKnownAddress(caller, call) || flattened_.contains(&caller)) &&
        !graph_->isRecursive(callee))
      return usual * 4;
    if (cold_.contains(call.instruction().parent()))
      return usual / 8;
    if (graph_->isRecursive(callee))
      return usual / 4;
    return graph_->callsTo(callee).size() == 1 ? usual * 8 : usual;
  }

  uint64_t allowedSize(Function &caller, const CallSite &call, Function &callee) const {
    uint64_t allowed = sizeWorthInlining(caller, call, callee);
    // Its calls share it to save room.
    if (isDispatcher(callee) && !graph_->isRecursive(callee))
      allowed = std::min<uint64_t>(allowed, maxGrowth_ / graph_->callsTo(callee).size());
    // What one of many targets gets, all the others will get too, in each kernel and each caller.
    size_t cases = std::max(cases_.lookup(&caller), cases_.lookup(&callee));
    uint64_t shares =
        cases * std::max<uint64_t>(llvm::divideCeil(copiesOf(callee), 2), callers_.lookup(&callee));
    return cases > manyCases ? std::min(allowed, uint64_t(threshold_) * manyCases / shares)
                             : allowed;
  }

  unsigned threshold_;
  unsigned maxGrowth_;
  /// Counted as ptxas will see the module.
  uint64_t moduleRoom_;
  bool isForDispatch_;

  PassContext *context_ = nullptr;
  std::optional<CallGraph> graph_;
  llvm::DenseMap<Function *, Summary> summaries_;
  llvm::DenseMap<Function *, unsigned> nesting_;
  /// The functions that promotion edited, and those into which one was inlined.
  llvm::DenseSet<Function *> hasDispatch_;
  /// The functions whose recursion will become a loop.
  llvm::DenseSet<Function *> flattened_;
  /// The other functions that lead to those. Most loops can be made only in a kernel.
  llvm::DenseSet<Function *> waysIntoLoops_;
  llvm::DenseMap<Function *, unsigned> copies_, callers_;
  llvm::DenseMap<Function *, size_t> cases_;
  /// Of the caller at hand.
  llvm::DenseSet<BasicBlock *> cold_;
  bool isSetUp_ = false;
  Changed changed_ = Changed::Nothing;
};

} // namespace

std::unique_ptr<Pass> createInlinePass(PassOptions &options) {
  return std::make_unique<Inline>(options);
}

} // namespace ptxopt
