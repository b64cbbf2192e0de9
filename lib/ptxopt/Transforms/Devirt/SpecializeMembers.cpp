// specialize-members: gives each class with virtual bases its own copies of its virtual functions.
//
// Such a function asks the vtable where each base lies, and then that base's vtable what to call.
// A copy that only one class's slot leads to knows the answers:
//
//   offset = this->vptr[-3];
//   base = this + offset;           =>      base = this + 16;
//   base->vptr[3](base);                    Vehicle::effort(base);
//
// What it passes the object to is copied in turn. Classes with the same answers share a copy.
//
// Options:
//   max-growth=N   The size of all copies, but for the first of each function.

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Analysis/ClassLayouts.h"
#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/IR/Clone.h"
#include "ptxopt/Transforms/Devirt/OwnClasses.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Normalize.h"
#include "ptxopt/Transforms/Utils/Promotion.h"

#include "llvm/ADT/MapVector.h"

#include <variant>

namespace ptxopt {
namespace {

constexpr unsigned pointerSize = 8;
/// From a vtable pointer. The other offsets come before this one.
constexpr int64_t offsetToTop = -16;

/// What to call in place of a function, on some base of some class.
struct Version {
  Function *function;
  bool mayChangeClass = true;
  /// Whether it may reach a call whose target is not known.
  bool hasOpenCalls = true;
};

/// The offset that a load gives, or the function that a call reaches.
using Answer = std::variant<int64_t, Function *>;

using VersionLookup = function_ref<Version(Function &, const Subobject *)>;

struct Findings {
  llvm::MapVector<Instruction *, Answer> answers;
  bool mayChangeClass = false, hasOpenCalls = false;
};

/// Follows a function whose first parameter points to `self`, or to anything if that is null. The
/// parameter may really be the place for a result, but that is written before it is read.
class Evaluator {
public:
  Evaluator(Function &function, const Subobject *self, AnalysisManager &analyses,
            VersionLookup versionOf)
      : function_(function), self_(self), flow_(analyses.get<ControlFlow>(function)),
        values_(analyses.get<Values>(function)), calls_(CallSite::collect(function)),
        versionOf_(versionOf) {
    for (const CallSite &call : calls_)
      sites_[&call.instruction()] = &call;
  }

  Findings run() {
    for (bool holds = false; !holds;)
      holds = walk();
    return std::move(found_);
  }

private:
  /// Returns false if a loop turned out to change the class, which it had been taken not to.
  bool walk() {
    known_.clear();
    found_ = {};
    llvm::DenseSet<const BasicBlock *> visited;
    for (BasicBlock *block : flow_.order()) {
      visited.insert(block);
      bool hasClass = !afterChange_.contains(block);
      for (Instruction &instruction : *block)
        hasClass &= !step(instruction, hasClass);
      if (hasClass)
        continue;
      found_.mayChangeClass = true;
      for (BasicBlock *next : flow_.successors(*block))
        if (afterChange_.insert(next).second && visited.contains(next))
          return false;
    }
    return true;
  }

  /// Returns whether the instruction may put another object in the place of this one.
  bool step(Instruction &instruction, bool hasClass) {
    if (const CallSite *call = sites_.lookup(&instruction))
      return stepOver(*call, hasClass);
    auto *result =
        instruction.operands().empty() ? nullptr : instruction.operand(0).plain<Register>();
    if (self_ && result && values_.of(result))
      if (std::optional<SymbolicValue> value = resultOf(instruction, *result, hasClass))
        known_.try_emplace(result, *value);

    if (instruction.is(Opcode::St) && isPlainAccess(instruction))
      if (std::optional<int64_t> field = fieldAt(addressOf(instruction)))
        return self_->overlapsVtablePointer(*field, locationOf(instruction, values_).size);
    return mayReplaceObject(instruction, {.size = pointerSize}, values_);
  }

  bool stepOver(const CallSite &call, bool hasClass) {
    std::optional<SymbolicValue> pointer = valueOf(call.callee);
    Function *callee = pointer ? pointer->plain<Function>() : nullptr;
    if (!callee || (call.isIndirect() && !(call.signature() && call.isKnown() &&
                                           fitsSignature(*callee, *call.signature())))) {
      found_.hasOpenCalls = true;
      return true;
    }
    const CallValue::Piece *first = call.isKnown() && !call.arguments.empty()
                                        ? call.arguments.front().pieceAt(0, pointerSize)
                                        : nullptr;
    std::optional<int64_t> field = first && hasClass ? fieldAt(first->value) : std::nullopt;
    std::optional<Subobject> base = field ? self_->at(*field) : std::nullopt;
    Version version = versionOf_(callee->resolveAlias(), base ? &*base : nullptr);
    if (call.isIndirect() || version.function != &callee->resolveAlias())
      found_.answers[&call.instruction()] = version.function;
    found_.hasOpenCalls |= version.hasOpenCalls;
    return version.mayChangeClass;
  }

  std::optional<SymbolicValue> resultOf(Instruction &instruction, Register &result, bool hasClass) {
    auto lookUp = [&](const Operand &operand) { return valueOf(operand); };
    if (!instruction.is(Opcode::Ld))
      return evaluate(instruction, lookUp);
    if (!isPlainAccess(instruction) || bitWidth(instruction.mnemonic().type()) != 8 * pointerSize)
      return std::nullopt;
    if (addressOf(instruction) == Operand::address(function_.signature.parameters.front())) {
      this_ = this_ ? this_ : &result;
      return SymbolicValue{this_};
    }
    if (std::optional<int64_t> field = fieldAt(addressOf(instruction))) {
      std::optional<Subobject> base = hasClass ? self_->at(*field) : std::nullopt;
      return base ? std::optional(base->vtablePointer()) : std::nullopt;
    }
    std::optional<SymbolicValue> word = evaluate(instruction, lookUp);
    if (!word || !word->isNumber())
      return word;
    // Among the slots, a number stands for a function that only the host has.
    if (locationOf(instruction, values_).offset > offsetToTop)
      return std::nullopt;
    found_.answers[&instruction] = word->offset;
    return word;
  }

  std::optional<SymbolicValue> valueOf(const Operand &operand) const {
    auto found = known_.find(operand.symbol());
    if (found == known_.end() || operand.has(Operand::Not) || operand.has(Operand::Minus))
      return values_.of(operand);
    SymbolicValue value = found->second;
    value.offset += operand.offset();
    return value;
  }

  /// How far from `this` the operand points.
  std::optional<int64_t> fieldAt(const Operand &operand) const {
    std::optional<SymbolicValue> value = valueOf(operand);
    return this_ && value && value->base == this_ ? std::optional(value->offset) : std::nullopt;
  }

  Function &function_;
  const Subobject *self_;
  const ControlFlow &flow_;
  const Values &values_;
  std::vector<CallSite> calls_;
  llvm::DenseMap<const Instruction *, const CallSite *> sites_;
  VersionLookup versionOf_;
  Findings found_;
  Register *this_ = nullptr;
  llvm::DenseMap<const Symbol *, SymbolicValue> known_;
  llvm::DenseSet<const BasicBlock *> afterChange_;
};

class Specializer {
public:
  Specializer(Module &module, PassContext &context, uint64_t maxGrowth)
      : module_(module), context_(context),
        paths_(module, context.analyses(), /*isClosedWorld=*/true), room_(maxGrowth) {}

  Version versionOf(Function &function, const Subobject *self) {
    if (!function.isDefined())
      return {&function, /*mayChangeClass=*/true, /*hasOpenCalls=*/false};
    if (self && !canCopy(function))
      self = nullptr;
    // A call that comes back to the function finds this, which promises nothing.
    auto [entry, isNew] = versions_.try_emplace(
        {&function, self ? std::optional(*self) : std::nullopt}, Version{&function});
    if (!isNew)
      return entry->second;

    Findings found = follow(function, self);
    // The frames of a recursion are held to those of the stock build, which has no copies.
    bool mayRecurse = found.hasOpenCalls && paths_.isRecursive(function);
    Function *copy = self && !found.answers.empty() && !mayRecurse
                         ? findOrAddCopy(function, *self, found)
                         : nullptr;
    bool isResolved = copy || found.answers.empty();
    return entry->second = {copy ? copy : &function, found.mayChangeClass,
                            found.hasOpenCalls || !isResolved};
  }

private:
  Findings follow(Function &function, const Subobject *self) {
    auto lookUp = [this](Function &callee, const Subobject *base) {
      return versionOf(callee, base);
    };
    return Evaluator(function, self, context_.analyses(), lookUp).run();
  }

  bool canCopy(Function &function) const {
    auto isStatic = [](const Variable &variable) {
      return llvm::is_contained({StateSpace::Shared, StateSpace::Global, StateSpace::Const},
                                variable.space);
    };
    bool hasStatic = false;
    function.forEachOwnSymbol(
        [&](Symbol &own) { hasStatic |= isa<Variable>(own) && isStatic(cast<Variable>(own)); });
    return !hasStatic && !function.signature.parameters.empty() && !paths_.isConvergent(function) &&
           !context_.world().keepsFrameSmall(function);
  }

  Function *findOrAddCopy(Function &function, const Subobject &self, const Findings &found) {
    auto &copies = copies_[&function];
    Answers answers(found.answers.begin(), found.answers.end());
    if (auto same = copies.find(answers); same != copies.end())
      return same->second;
    uint64_t growth = copies.empty() ? 0 : codeSize(function);
    if (growth > room_ || !context_.mayChange(function))
      return nullptr;
    room_ -= growth;
    return copies[std::move(answers)] = &addCopy(function, self);
  }

  Function &addCopy(Function &function, const Subobject &self) {
    auto &copy = *cast<Function>(cloneSymbols(module_, &function, "").front());
    // Where it names itself, it may mean an object of any class.
    Module::forEachReference(copy, [&](Operand &operand) {
      if (operand.symbol() == &copy)
        operand.setSymbol(&function);
    });
    normalize(copy);
    // All callees have their versions by now, so these are the same answers.
    for (const auto &[instruction, answer] : follow(copy, &self).answers) {
      Builder builder(*instruction);
      if (const auto *offset = std::get_if<int64_t>(&answer))
        builder.move(*instruction->operand(0).plain<Register>(), Operand::integer(*offset));
      else
        builder.insert(createDirectCall(CallSite(*instruction), *std::get<Function *>(answer)));
      instruction->erase();
    }
    context_.analyses().invalidate(copy, Changed::Everything);
    return copy;
  }

  using Answers = std::vector<std::pair<Instruction *, Answer>>;

  Module &module_;
  PassContext &context_;
  CallPaths paths_;
  uint64_t room_;
  std::map<std::pair<Function *, std::optional<Subobject>>, Version> versions_;
  std::map<Function *, std::map<Answers, Function *>> copies_;
};

class SpecializeMembers final : public Pass {
public:
  explicit SpecializeMembers(PassOptions &options)
      : maxGrowth_(options.takeNumber("max-growth", 12000)) {}

private:
  Expected<Changed> run(Module &module, PassContext &context) override {
    // The checks and the host's table know only the program's own functions.
    if (!knowsAllClasses(context.world()) || context.needs().checkedCalls ||
        context.needs().realAddresses || module.isDebug())
      return Changed::Nothing;
    std::vector<ClassLayout> layouts = findLayoutsWithVirtualBases(module, context.analyses());
    if (layouts.empty())
      return Changed::Nothing;

    // The slots change last, since each evaluation starts from the program's own functions.
    std::vector<std::pair<Operand *, Function *>> replacements;
    Specializer specializer(module, context, maxGrowth_);
    for (ClassLayout &layout : layouts)
      layout.forEachSlot([&](const Subobject &base, Operand &slot) {
        Function &function = slot.plain<Function>()->resolveAlias();
        if (Function *copy = specializer.versionOf(function, &base).function; copy != &function)
          replacements.emplace_back(&slot, copy);
      });
    for (auto [slot, copy] : replacements)
      slot->setSymbol(copy);
    context.analyses().invalidateAll(Changed::Everything);
    if (Error error = context.run("dead-functions,dead-code<edited-only>", module).takeError())
      return error;
    return Changed::Everything;
  }

  uint64_t maxGrowth_;
};

} // namespace

std::unique_ptr<Pass> createSpecializeMembersPass(PassOptions &options) {
  return std::make_unique<SpecializeMembers>(options);
}

} // namespace ptxopt
