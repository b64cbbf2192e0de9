// follow-stack-objects: inlines the virtual calls on objects that a function builds on its stack,
// however deeply those refer to one another.
//
//   Saw saw;  Filter filter(&saw);           if (filter is a Filter)
//   filter.next();                     =>      if (filter.input is a Saw) ...
//                                              else filter.input->next();
//                                            else filter.next();
//
// Decorators and visitors are recursive on paper, so the inliner, which begins with the callees,
// cannot get through them. This pass begins with the caller. It guesses each class from the stores
// of the constructors, and tests the guess. Most tests then prove needless (see DeadFallbacks.h),
// and the objects go into registers. For links that the data chooses, see ObjectChoices.h.
//
// Options:
//   max-growth=N  How much one function may grow. The module may grow by twice as much.

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/StackGuesses.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Devirt/DeadFallbacks.h"
#include "ptxopt/Transforms/Devirt/Numbering.h"
#include "ptxopt/Transforms/Devirt/ObjectChoices.h"
#include "ptxopt/Transforms/Devirt/Recursion/Cycles.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Edits.h"
#include "ptxopt/Transforms/Utils/Forwarding.h"
#include "ptxopt/Transforms/Utils/Inlining.h"
#include "ptxopt/Transforms/Utils/Normalize.h"
#include "ptxopt/Transforms/Utils/Promotion.h"
#include "ptxopt/Transforms/Utils/TrialCopy.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {
namespace {

constexpr unsigned maxDepth = 10;
/// For a call on an unknown object that is handed a known one, as a visitor is.
constexpr size_t maxTargets = 8;
constexpr uint64_t maxFrameGrowth = 1024;

bool mayCallOwnObject(Function &function) {
  if (!localBytes(function))
    return false;
  bool namesVtable = false;
  Module::forEachReference(function, [&](Operand &operand) {
    auto *variable = dyn_cast<Variable>(operand.symbol());
    namesVtable |= variable && isVtable(*variable);
  });
  return namesVtable && llvm::any_of(CallSite::collect(function), [](const CallSite &call) {
           return call.isIndirect() || makesIndirectCall(call.directCallee()->resolveAlias());
         });
}

class Follower {
public:
  Follower(Function &function, const Cycles &cycles, PassContext &context, uint64_t maxGrowth)
      : function_(function), cycles_(cycles), context_(context), maxGrowth_(maxGrowth) {}

  /// Returns whether the calls came to an end within the limits.
  bool inlineAll(CallInliner &inliner) {
    for (unsigned depth = 0; depth <= maxDepth && fits(); ++depth)
      if (!inlineLevel(inliner))
        return fits();
    return false;
  }

  /// Puts the guessed address in place of each link that was followed, behind a test. Stores to
  /// the inner objects are then known not to change the links.
  void guessLinks() {
    for (const auto &[link, guess] : links_) {
      const auto &[load, address] = guess;
      Register *loaded = function_.createRegister(link->type());
      llvm::find(dataOf(*load), Operand(link))->setSymbol(loaded);
      BasicBlock &rest = load->parent()->split(std::next(load->getIterator()));
      Builder builder(*load->parent(), load), wrong(function_.createBlock(), load);
      Operand guessed = materialize(builder, address);
      builder.move(*link, guessed);
      Register *differs =
          builder.compare(Modifier::Ne, function_.module().pointerType(), guessed, loaded);
      builder.branchIf(differs, wrong.block(), rest);
      fallbacks_.push_back(&wrong.move(*link, loaded));
      wrong.block().setFallthrough(&rest);
    }
    context_.analyses().invalidate(function_, Changed::Everything);
  }

  uint64_t growth() const { return growth_; }
  /// What runs if a guess was wrong.
  ArrayRef<Instruction *> fallbacks() const { return fallbacks_; }

private:
  bool inlineLevel(CallInliner &inliner) {
    std::vector<Promotion> promotions;
    std::vector<Instruction *> direct;
    for (const CallSite &call : CallSite::collect(function_)) {
      if (!canForward(call) || !seen_.insert(&call.instruction()).second)
        continue;
      if (!call.isIndirect()) {
        Function *callee = &call.directCallee()->resolveAlias();
        if (lendsObject(call) && makesIndirectCall(*callee) && accept(callee))
          direct.push_back(&call.instruction());
      } else if (std::optional<Promotion> promotion =
                     canPromote(call) ? plan(call) : std::nullopt) {
        promotions.push_back(std::move(*promotion));
      }
    }

    for (const Promotion &promotion : promotions) {
      if (promotion.keepsIndirectCall)
        fallbacks_.push_back(promotion.call);
      llvm::append_range(direct, promote(promotion));
    }
    for (Instruction *call : direct)
      inliner.inlineCall(*call, CallSite(*call).directCallee()->resolveAlias());
    context_.analyses().invalidate(function_, changedIf(!direct.empty()));
    return !direct.empty();
  }

  bool lendsObject(const CallSite &call) const {
    const auto &guesses = context_.get<StackGuesses>(function_);
    return llvm::any_of(call.arguments, [&](const CallValue &argument) {
      return llvm::any_of(argument.pieces, [&](const CallValue::Piece &piece) {
        return guesses.leadsToObject(piece.value, call.instruction());
      });
    });
  }

  std::optional<Promotion> plan(const CallSite &call) {
    std::optional<VirtualCall> form = matchVirtualCall(call, context_.analyses());
    if (!form)
      return planKnown(call);
    std::optional<SymbolicValue> vtable =
        context_.get<StackGuesses>(function_).vtableIn(form->vtablePointer);
    if (!vtable && !lendsObject(call))
      return std::nullopt;

    CalleeSet set = context_.get<CalleeSets>(function_.module()).of(call, /*isClosedWorld=*/true);
    if (vtable)
      llvm::erase_if(set.vtableCases,
                     [&](const auto &known) { return known.addressPoint != *vtable; });
    else if (!isWorthTestingAll(set))
      return std::nullopt;
    llvm::SetVector<Function *> targets;
    for (const CalleeSet::VtableCase &known : set.vtableCases)
      targets.insert(known.function);
    if (targets.empty() || !accept(targets.getArrayRef()))
      return std::nullopt;

    if (vtable)
      noteLink(*form);
    set.functions.clear();
    Promotion promotion = planPromotion(call, std::move(set), context_.analyses());
    promotion.keepsIndirectCall = vtable.has_value();
    return promotion;
  }

  /// For a call whose slot has already been read from a known vtable.
  std::optional<Promotion> planKnown(const CallSite &call) {
    std::optional<SymbolicValue> pointer = context_.get<Values>(function_).of(call.callee);
    if (!pointer || !pointer->plain<Function>() || !lendsObject(call))
      return std::nullopt;
    CalleeSet set = context_.get<CalleeSets>(function_.module()).of(call, /*isClosedWorld=*/true);
    if (!llvm::equal(set.functions, std::array{&pointer->plain<Function>()->resolveAlias()}) ||
        !accept(set.functions))
      return std::nullopt;
    Promotion promotion = planPromotion(call, std::move(set), context_.analyses());
    promotion.keepsIndirectCall = false;
    return promotion;
  }

  void noteLink(const VirtualCall &form) {
    const auto &values = context_.get<Values>(function_);
    auto *link =
        dyn_cast_if_present<Register>(locationOf(*values.origin(form.vtablePointer), values).base);
    auto address = link && link->type() != Type::F64
                       ? context_.get<StackGuesses>(function_).loadedInto(*link)
                       : std::nullopt;
    if (address && address->conversion == SymbolicValue::Conversion::ToGeneric)
      links_.insert({link, {values.origin(link), *address}});
  }

  /// Outside a recursion, the inliner brings such targets here by itself.
  bool isWorthTestingAll(const CalleeSet &set) const {
    return ownsAllVtables(context_.world()) && set.withoutVtableCase.empty() &&
           set.functions.size() <= maxTargets &&
           llvm::any_of(set.functions, [&](Function *each) { return cycles_.isRecursive(*each); });
  }

  bool fits() const { return growth_ <= maxGrowth_ && frame_ <= maxFrameGrowth; }

  /// Takes room for all the targets, if they can be inlined.
  bool accept(ArrayRef<Function *> targets) {
    for (Function *target : targets) {
      if (!cycles_.isIndependent(*target) || context_.world().keepsFrameSmall(*target) ||
          !canForward(target->signature))
        return false;
      if (prepared_.insert(target).second) {
        normalize(*target, context_.analyses());
        runOn(simplify, *target, context_);
      }
      if (whyNotInlinable(*target))
        return false;
    }
    for (Function *target : targets) {
      growth_ += codeSize(*target);
      frame_ += localBytes(*target);
    }
    return fits();
  }

  Function &function_;
  const Cycles &cycles_;
  PassContext &context_;
  uint64_t maxGrowth_, growth_ = 0, frame_ = 0;
  llvm::DenseSet<const Instruction *> seen_;
  llvm::DenseSet<const Function *> prepared_;
  std::vector<Instruction *> fallbacks_;
  /// For each pointer from one object to another: its load, and what that seems to give.
  llvm::MapVector<Register *, std::pair<Instruction *, SymbolicValue>> links_;
};

class FollowStackObjects final : public Pass {
public:
  explicit FollowStackObjects(PassOptions &options)
      : maxGrowth_(options.takeNumber("max-growth", 12000)) {}

  Expected<Changed> run(Module &module, PassContext &context) override {
    if (!context.world().isClosed)
      return Changed::Nothing;
    std::vector<Function *> callers = module.definedFunctions();
    llvm::erase_if(callers, [&](Function *caller) {
      return context.world().keepsFrameSmall(*caller) || !mayCallOwnObject(*caller);
    });
    if (callers.empty())
      return Changed::Nothing;

    Cycles cycles(module, context);
    CallInliner inliner(module);
    uint64_t moduleRoom = 2 * maxGrowth_;
    for (Function *caller : callers)
      if (!cycles.isRecursive(*caller) && context.mayChange(*caller))
        moduleRoom -= follow(*caller, std::min(maxGrowth_, moduleRoom), cycles, inliner, context);
    return Changed::Everything;
  }

private:
  enum class Way : uint8_t { None, AsItIs, ChoicesSplit };

  /// Tries it on a copy: the first levels of a real recursion would only multiply the ways into it.
  static Way rehearse(Function &function, uint64_t room, const Cycles &cycles, CallInliner &inliner,
                      PassContext &context) {
    auto ends = [&](Function &copy, uint64_t left) {
      return Follower(copy, cycles, context, left).inlineAll(inliner);
    };
    if (TrialCopy trial(function, context.analyses());
        Expected<uint64_t> growth = splitObjectChoices(trial.function, room / 2, cycles, context)) {
      if (ends(trial.function, room - *growth))
        return *growth ? Way::ChoicesSplit : Way::AsItIs;
      if (*growth == 0)
        return Way::None;
    } else {
      context.remark(locateFunction(function),
                     "a choice among the stack objects of " + quotedName(function) +
                         " keeps them in memory: " + toString(growth.takeError()));
    }
    return ends(TrialCopy(function, context.analyses()).function, room) ? Way::AsItIs : Way::None;
  }

  /// Returns how much the function grew.
  static uint64_t follow(Function &function, uint64_t room, const Cycles &cycles,
                         CallInliner &inliner, PassContext &context) {
    normalize(function, context.analyses());
    runOn(splitFrames, function, context);
    runOn(splitRegisters, function, context);
    Way way = rehearse(function, room, cycles, inliner, context);
    if (way == Way::None) {
      context.remark(locateFunction(function),
                     "the calls on the stack objects of " + quotedName(function) +
                         " are not followed: they recurse, or lead to too much code");
      return 0;
    }
    uint64_t copied = 0;
    if (way == Way::ChoicesSplit) {
      copied = llvm::expectedToOptional(splitObjectChoices(function, room / 2, cycles, context))
                   .value_or(room / 2);
      context.remark(locateFunction(function), "each choice among the stack objects of " +
                                                   quotedName(function) +
                                                   " has its own copy of the code");
    }
    Follower follower(function, cycles, context, room - copied);
    follower.inlineAll(inliner);
    if (!follower.growth())
      return copied;
    follower.guessLinks();
    size_t guesses = follower.fallbacks().size();
    size_t proved = removeDeadFallbacks(function, follower.fallbacks(), context);
    simplifyFully(function, context);
    context.remark(
        locateFunction(function),
        quotedName(function) + " is sure of " + Twine(proved) + " of the " + Twine(guesses) +
            " classes and links of its stack objects" +
            (proved == guesses
                 ? ""
                 : "; the others are tested, as a store or a call that is not inlined may "
                   "change an object"));
    return std::min(copied + follower.growth(), room);
  }

  uint64_t maxGrowth_;
};

} // namespace

std::unique_ptr<Pass> createFollowStackObjectsPass(PassOptions &options) {
  return std::make_unique<FollowStackObjects>(options);
}

} // namespace ptxopt
