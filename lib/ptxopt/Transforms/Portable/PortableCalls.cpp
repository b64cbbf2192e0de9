// portable-calls: makes a function's address the same on the host and in every unit.
//
// It runs last, on the module that the wrapper joins at the final link (see HostTargets.h).
//
//   mov f, triple;                   ld.const f, [the host's &triple];
//   ld vptr, [object];               ld vptr, [object];
//   ld g, [vptr+8];          =>      if (vptr == the host's &vtable_for_A[2]) call A::run;
//   call g;                          ld g, [vptr+8, or its twin if that is in a host vtable];
//                                    if (g == the value for B::run) call B::run;
//                                    stop with a message;
//
// A function whose address the host never takes gets a host address that nothing else has, so a
// pointer from another module never passes for one of this module's.

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/CalleeSets.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Analysis/Traps.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Transforms/Devirt/PoolVtableAddresses.h"
#include "ptxopt/Transforms/Expose/AddressTable.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Portable/BoundVariables.h"
#include "ptxopt/Transforms/Portable/Culprits.h"
#include "ptxopt/Transforms/Portable/HostMemoryChecks.h"
#include "ptxopt/Transforms/Portable/HostTargets.h"
#include "ptxopt/Transforms/Portable/ObjectReads.h"
#include "ptxopt/Transforms/Portable/SharedVtables.h"
#include "ptxopt/Transforms/Portable/Shortcut.h"
#include "ptxopt/Transforms/Portable/VtableReads.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"
#include "ptxopt/Transforms/Utils/Normalize.h"
#include "ptxopt/Transforms/Utils/Promotion.h"
#include "ptxopt/Transforms/Utils/SmallFrames.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {
namespace {

class Translator {
public:
  Translator(Module &module, PassContext &context)
      : module_(module), context_(context), host_(*context.world().host), constants_(module, host_),
        vtables_(module), checks_(module, host_, constants_, vtables_), storedTwins_(module, host_),
        exposed_(exposedFunctions(module)), reads_(module, context, virtuals_) {
    for (auto [index, vtable] : llvm::enumerate(host_.vtables))
      if (Variable *twin = findTwin(module, index))
        twins_[twin] = &vtable;
    for (Variable *variable : module.variables())
      if (isVtable(*variable))
        forEachFunctionAddress(*variable, [&](Operand &, Function &function) {
          if (!exposed_.contains(&function))
            virtuals_.insert(&function);
        });
  }

  Error run() {
    if (context_.get<CallGraph>(module_).hasIndirectCalls())
      if (Error error = context_.run("reroll-calls", module_).takeError())
        return error;
    for (Function *function : module_.definedFunctions())
      reads_.findSlots(*function);
    if (context_.get<CallGraph>(module_).hasIndirectCalls())
      if (Error error = context_.run("promote-calls,flatten-recursion", module_).takeError())
        return error;
    findCallsThatStay();
    if (Error error = moveBoundConstants(module_, host_))
      return error;
    module_.eraseSymbols([](Symbol &symbol) { return symbol.name() == hostTargetsName; });
    context_.analyses().invalidateAll(Changed::Instructions);
    bool hasOnlyOwnClasses = callsOnlyOwnClasses(module_, context_);
    ObjectReads objectReads(module_, context_, virtuals_);
    storedTwins_.translateInitializers(module_);

    for (Function *function : module_.definedFunctions())
      if (Error error = translate(*function))
        return error;
    if (!context_.needs().realAddresses)
      translateKernelAddresses();
    // Only now, since a failed call is known by the last test of its dispatch.
    Expected<Changed> tabulated = context_.run("tabulate-classes", module_);
    if (Error error = tabulated && *tabulated != Changed::Nothing
                          ? context_.run("simplify-cfg<edited-only>", module_).takeError()
                          : tabulated.takeError())
      return error;
    poolVtableAddresses(module_, context_, hasOnlyOwnClasses);
    vtables_.replaceVtables(host_);
    for (Variable *variable : module_.variables())
      if (!isAddressTableName(variable->name()))
        translateInitializer(*variable);
    objectReads.addNotes(constants_, context_.analyses());
    addPlaces(module_, host_);
    bindVariables(module_, host_, constants_, context_.analyses());
    return Error::success();
  }

private:
  HostValue valueOf(Function &function, int64_t offset) {
    HostValue value = host_.valueOf(function.resolveAlias());
    value.number += offset;
    return value;
  }

  /// A comparison with a twin means the host's vtable.
  std::optional<HostValue> valueOf(const SymbolicValue &compared) {
    if (const HostVtable *vtable = twins_.lookup(compared.base))
      return HostValue{HostValue::Kind::Address, compared.offset, vtable->symbol};
    if (auto *function = compared.plain<Function>(); function && !function->isKernel)
      return valueOf(*function, 0);
    return std::nullopt;
  }

  Error translate(Function &function) {
    for (const CallSite &call : CallSite::collect(function))
      if (call.isIndirect() && !staying_[&function].contains(&call.instruction()))
        return makeError(module_.locate(call.instruction()),
                         "portable-calls cannot translate this call, which passes its values in "
                         "an unusual way");
    for (Variable *local : function.locals)
      translateInitializer(*local);

    reads_.findSlots(function);
    bool isConcerned = !staying_[&function].empty() || reads_.hasAny(function);
    function.forEachInstruction([&](Instruction &each) { isConcerned |= isFailedCall(each); });
    forEachFunctionAddress(function, [&](Operand &, Function &) { isConcerned = true; });
    if (!isConcerned && storedTwins_.findAddresses(function, context_.analyses()).empty())
      return Error::success();
    normalize(function, context_.analyses());

    std::vector<VtableRead> reads = reads_.classify(function);
    auto stored = storedTwins_.findAddresses(function, context_.analyses());
    for (Instruction *address : llvm::make_first_range(stored))
      for (Instruction *load : StoredTwins::findLoads(*address, context_.analyses()))
        if (llvm::none_of(reads, [&](const VtableRead &read) { return read.load == load; }))
          reads.push_back({load, VtableRead::MaybeOffset});

    std::vector<Dispatch> dispatches =
        findDispatches(context_.get<ControlFlow>(function), context_.get<Values>(function));
    std::vector<Shortcut> shortcuts;
    for (const Dispatch &dispatch : dispatches)
      if (auto shortcut =
              Shortcut::plan(dispatch, context_.get<DefUse>(function), host_,
                             [&](const SymbolicValue &value) { return valueOf(value); }))
        shortcuts.push_back(std::move(*shortcut));
    llvm::DenseSet<const BasicBlock *> ofLowHalves;
    for (const Dispatch &dispatch : dispatches)
      if (needsOnlyLowHalves(dispatch))
        for (const AddressTest &test : dispatch.tests)
          ofLowHalves.insert(test.block);
    std::vector<FailedCall> failures = findFailedCalls(function, dispatches);
    translateComparisons(function, ofLowHalves);
    for (const Shortcut &shortcut : shortcuts)
      shortcut.insert(constants_, ofLowHalves.contains(&shortcut.head()));
    for (auto &[address, value] : stored) {
      address->setMnemonic(Mnemonic::get("ld.const.u64"));
      address->operand(1) = constants_.addressOf(value);
    }
    translateOperands(function);
    for (const VtableRead &read : reads)
      reads_.redirect(read, checks_);
    for (auto &[trap, pointer] : failures) {
      Builder builder(*trap->parent(), trap);
      trap->erase();
      if (!pointer && host_.callsThatStore.contains(trap->sourceOffset()))
        pointer = builder.load(StateSpace::Global, Type::U64, badPointerAddress(module_));
      checks_.emitBadCall(builder, host_.callSites[trap->sourceOffset()], pointer);
    }
    for (const auto &[call, targets] : staying_[&function])
      translateInPlace(*call, targets);
    context_.analyses().invalidate(function, Changed::Everything);
    return Error::success();
  }

  void findCallsThatStay() {
    for (const CallSite *call : context_.get<CallGraph>(module_).indirectCalls())
      if (Function &caller = call->instruction().parent()->parent();
          context_.world().keepsFrameSmall(caller) && canPromote(*call))
        staying_[&caller][&call->instruction()] =
            context_.get<CalleeSets>(module_).of(*call, /*isClosedWorld=*/true).functions;
  }

  /// Exchanges the pointer for the real address. See Utils/SmallFrames.h.
  void translateInPlace(Instruction &call, std::vector<Function *> targets) {
    Operand pointer = CallSite::calleeOf(call);
    Builder builder(call);
    Function &failure = checks_.addBadCallTarget(call, host_.callSites[call.sourceOffset()]);
    Register *unknown = builder.compute(Opcode::Mov, Type::U64, Operand(&failure));
    Register *chosen = unknown;
    for (Function *target : targets) {
      Register *real = builder.compute(Opcode::Mov, Type::U64, Operand(target));
      SmallVector<Register *, 2> values = {constants_.load(builder, valueOf(*target, 0))};
      if (exposed_.contains(target))
        values.push_back(real);
      for (Register *value : values)
        chosen = builder.compute(
            Opcode::Selp, Type::U64,
            {real, chosen, builder.compare(Modifier::Eq, Type::U64, pointer, value)});
    }
    checks_.noteBadPointer(builder, pointer,
                           builder.compare(Modifier::Eq, Type::U64, chosen, unknown));
    targets.push_back(&failure);
    retargetCall(call, *chosen, targets);
  }

  /// The trap for a pointer that matches no function comes from the same place as the call.
  bool isFailedCall(const Instruction &instruction) const {
    return alwaysTraps(instruction) && host_.callSites.contains(instruction.sourceOffset());
  }

  /// The trap that `block` leads to with no effect on the way, or null.
  Instruction *failureAt(BasicBlock *block) const {
    for (llvm::SmallDenseSet<BasicBlock *> seen; block && seen.insert(block).second;
         block = block->fallthrough())
      for (Instruction &instruction : *block)
        if (!instruction.mnemonic().isPure())
          return isFailedCall(instruction) ? &instruction : nullptr;
    return nullptr;
  }

  /// Whether the low half of the pointer tells the host's vtables apart, as in
  /// PoolVtableAddresses.cpp.
  bool needsOnlyLowHalves(const Dispatch &dispatch) const {
    return host_.hasDistinctLowHalves && failureAt(dispatch.tests.back().successor(false)) &&
           llvm::all_of(dispatch.tests, [&](const AddressTest &test) {
             return twins_.contains(test.constant.base);
           });
  }

  using FailedCall = std::pair<Instruction *, std::optional<Operand>>;

  /// The module's own vtables are told apart by the low half of the pointer. If only the stop reads
  /// the rest, the first load takes half as long.
  Register *loadKeyAgain(const AddressTest &test, BasicBlock &stop, const Values &values,
                         bool hasFlatRecursion) const {
    // A function with a volatile load begins with a YIELD, after which its threads drift apart.
    if (!isa<Variable>(test.constant.base) || !stop.parent().isKernel)
      return test.key;
    Instruction *load = values.origin(test.key);
    if (!load || !isIndirectLoad(*load) || !isPlainAccess(*load) || dataOf(*load).size() != 1 ||
        !values.of(addressOf(*load))) {
      // Such a loop carries the pointer from round to round, and most messages can do without it.
      bool mayNameSlot = llvm::any_of(host_.culprits, [](auto &each) { return each.first.number; });
      Builder builder(stop);
      return hasFlatRecursion && !mayNameSlot ? HostMemoryChecks::lowHalfOnly(builder, test.key)
                                              : test.key;
    }
    // ptxas would merge an ordinary load with the first.
    return Builder(stop, load)
        .compute(Mnemonic::get(Opcode::Ld, Modifier::Volatile, load->mnemonic().space(), Type::U64),
                 Type::U64, addressOf(*load));
  }

  /// Gives each failed test a trap of its own, at which the pointer is known.
  std::vector<FailedCall> findFailedCalls(Function &function, ArrayRef<Dispatch> dispatches) {
    const auto &values = context_.get<Values>(function);
    std::vector<FailedCall> failures;
    bool hasFlatRecursion = false;
    function.forEachInstruction([&](Instruction &instruction) {
      hasFlatRecursion |= instruction.is(Opcode::Alloca);
      if (isFailedCall(instruction))
        failures.emplace_back(&instruction, std::nullopt);
    });
    for (const Dispatch &dispatch : dispatches) {
      const AddressTest &last = dispatch.tests.back();
      BasicBlock *failed = last.successor(false);
      Instruction *trap = failureAt(failed);
      if (!trap)
        continue;
      BasicBlock &own = function.createBlock();
      Register *pointer = twins_.empty() || needsOnlyLowHalves(dispatch)
                              ? loadKeyAgain(last, own, values, hasFlatRecursion)
                              : last.key;
      own.append(module_.clone(*trap));
      last.block->redirectEdges([&](BasicBlock *to) { return to == failed ? &own : to; });
      failures.emplace_back(own.terminator(), pointer);
    }
    return failures;
  }

  /// `ofLowHalves` are blocks whose last tests may compare just those.
  void translateComparisons(Function &function,
                            const llvm::DenseSet<const BasicBlock *> &ofLowHalves) {
    const auto &values = context_.get<Values>(function);
    llvm::DenseSet<const Instruction *> narrowed;
    for (const BasicBlock *block : ofLowHalves)
      narrowed.insert(values.origin(block->terminator()->guard()->symbol()));
    std::vector<std::tuple<Instruction *, unsigned, SymbolicValue>> comparisons;
    function.forEachInstruction([&](Instruction &instruction) {
      if (instruction.is(Opcode::Setp) && bitWidth(instruction.mnemonic().type()) == 64)
        for (unsigned side : {1, 2})
          if (auto value = values.of(instruction.operand(side)); value && valueOf(*value))
            comparisons.emplace_back(&instruction, side, *value);
    });
    for (auto &[comparison, side, value] : comparisons) {
      Builder builder(*comparison);
      if (narrowed.contains(comparison)) {
        Modifier relation = comparison->mnemonic().has(Modifier::Eq) ? Modifier::Eq : Modifier::Ne;
        Operand &key = comparison->operand(3 - side);
        comparison->setMnemonic(
            Mnemonic::get(Opcode::Setp, relation, StateSpace::Generic, Type::U32));
        key = resize(builder, *key.plain<Register>(), 64, 32);
        comparison->operand(side) = constants_.loadLowHalf(builder, *valueOf(value));
        continue;
      }
      Register *portable = constants_.load(builder, *valueOf(value));
      comparison->operand(side) = portable;
      if (!exposed_.contains(value.plain<Function>()))
        continue;
      // The address that expose-fnaddr gives the host is as good as the portable one.
      Register *real = function.createRegister(Type::B64);
      realAddresses_.insert(&builder.move(*real, value.base));
      Operand &other = comparison->operand(3 - side);
      other =
          builder.compute(Opcode::Selp, Type::U64,
                          {portable, other, builder.compare(Modifier::Eq, Type::U64, other, real)});
    }
  }

  void translateOperands(Function &function) {
    function.forEachInstruction([&](Instruction &instruction) {
      if (realAddresses_.contains(&instruction))
        return;
      const Operand *callee =
          instruction.is(Opcode::Call) ? &CallSite::calleeOf(instruction) : nullptr;
      for (Operand &operand : instruction.operands())
        operand.forEachLeaf([&](Operand &leaf) {
          auto *target = dyn_cast_if_present<Function>(leaf.symbol());
          if (!target || target->isKernel || &leaf == callee || !leaf.is(Operand::Kind::Symbol))
            return;
          Builder builder(instruction);
          leaf = constants_.load(builder, valueOf(*target, leaf.offset()));
        });
    });
  }

  /// The host can then launch a kernel that the device has chosen.
  void translateKernelAddresses() {
    auto hasValue = [&](const Operand &operand) {
      auto *kernel = dyn_cast_if_present<Function>(operand.symbol());
      return kernel && kernel->isKernel && host_.values.contains(kernel);
    };
    llvm::SetVector<Symbol *> users;
    forEachKernelAddress(module_, [&](Symbol &user, Operand &) { users.insert(&user); });
    for (Symbol *user : users) {
      if (auto *function = dyn_cast<Function>(user)) {
        normalize(*function, context_.analyses());
        function->forEachInstruction([&](Instruction &instruction) {
          for (Operand &operand : instruction.operands())
            operand.forEachLeaf([&](Operand &leaf) {
              if (Builder builder(instruction); hasValue(leaf))
                leaf = constants_.load(builder,
                                       valueOf(cast<Function>(*leaf.symbol()), leaf.offset()));
            });
        });
        context_.analyses().invalidate(*function, Changed::Instructions);
      }
      // What is left lies in initializers.
      Module::forEachReference(*user, [&](Operand &operand) {
        if (hasValue(operand))
          operand = Operand::integer(
              host_.placeholderFor(valueOf(cast<Function>(*operand.symbol()), operand.offset())));
      });
    }
  }

  /// In a packed struct each byte is a mask on the address, and all 8 lie side by side.
  void translateInitializer(Variable &variable) {
    forEachFunctionAddress(variable, [&](Operand &operand, Function &function) {
      operand = Operand::integer(host_.placeholderFor(valueOf(function, operand.offset())));
    });
  }

  Module &module_;
  PassContext &context_;
  HostProgram &host_;
  HostConstants constants_;
  VtablePool vtables_;
  HostMemoryChecks checks_;
  StoredTwins storedTwins_;
  llvm::DenseSet<Function *> exposed_;
  /// The functions to which only a vtable can lead.
  llvm::DenseSet<Function *> virtuals_;
  llvm::DenseMap<Symbol *, const HostVtable *> twins_;
  VtableReads reads_;
  llvm::DenseSet<Instruction *> realAddresses_;
  /// The calls that stay indirect, with their targets.
  std::map<Function *, llvm::MapVector<Instruction *, std::vector<Function *>>> staying_;
};

class PortableCalls final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    const HostProgram *host = context.world().host;
    if (host && host->isLinked) {
      if (context.get<CallGraph>(module).hasIndirectCalls())
        if (Error error = context.run("specialize-members", module).takeError())
          return error;
      if (Error error = Translator(module, context).run())
        return error;
      context.analyses().invalidateAll(Changed::Everything);
      if (Error error = context.run("join-exits<edited-only>,coalesce-copies<edited-only>", module)
                            .takeError())
        return error;
      if (!module.isDebug() && !context.needs().checkedCalls)
        endStopsInLoops(module);
      return Changed::Everything;
    }
    if (!host && findPointerUses(module).consumes())
      return makeError(
          {module.name().str()},
          "portable-calls needs the host side of the program, and the functions and "
          "vtables that only host code names, which the compiler has dropped from this "
          "module; compile and link it with 'ptxopt-nvcc -Xptxas -pass=portable-calls'");
    return Changed::Nothing;
  }
};

} // namespace

std::unique_ptr<Pass> createPortableCallsPass(PassOptions &options) {
  // The final link reads these options.
  options.takeFlag("managed-heap");
  options.takeFlag("allow-mixed");
  return std::make_unique<PortableCalls>();
}

} // namespace ptxopt
