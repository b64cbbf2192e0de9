// guard-pointers: checks the target of each indirect call, and the pointers that it is read
// through.
//
//   ld vptr, [object];         if (object is null) stop;      ld vptr, [object];
//   ld f, [vptr+8];      =>    if (vptr is null, or a host vtable) stop;  ld f, [vptr+8];
//   call f;                    if (f == &A::run) call A::run; else if ... else stop;
//
// Direct calls cost less than the indirect one that they replace, which pays for the checks. Where
// they cannot cover every target, the indirect call stays, behind a search of all known addresses.
// Many calls with the same targets share one function that holds the tests.

#include "ptxopt/Analysis/AddressSpaces.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Check/Guards/GuardCode.h"
#include "ptxopt/Transforms/Check/Guards/PointerCheck.h"
#include "ptxopt/Transforms/Devirt/Numbering.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/CaseBudget.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Edits.h"
#include "ptxopt/Transforms/Utils/Forwarding.h"
#include "ptxopt/Transforms/Utils/Promotion.h"
#include "ptxopt/Transforms/Utils/SmallFrames.h"
#include "ptxopt/Transforms/Utils/Stop.h"
#include "ptxopt/Transforms/Utils/Version.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {
namespace {

/// With no jump table to come, a call gets at most this many tests.
constexpr size_t longestChain = 16;
/// Past this many direct calls in a module, ptxas would take too long.
constexpr size_t mostDirectCalls = 100000;
/// Past this many for one set of targets, its calls share them.
constexpr size_t mostCopies = 500;
/// All the vtables of a host program or library lie within this distance of each other.
constexpr int64_t vtableSpread = int64_t(1) << 28;

Register &baseOf(const Instruction &load) { return cast<Register>(*addressOf(load).symbol()); }

bool isGuardable(const Instruction &load) {
  return load.is(Opcode::Ld) && isPlainAccess(load) && !load.guard() &&
         llvm::isa_and_present<Register>(addressOf(load).symbol()) &&
         bitWidth(baseOf(load).type()) == 64;
}

/// The loads from which `pointer` may come, other than those of a known variable. The compiler
/// takes the vtable of an object that a kernel gets by value for global memory.
SmallVector<Instruction *> findLoads(Register &pointer, Function &function, PassContext &context) {
  SmallVector<Instruction *> loads;
  const auto &spaces = context.get<AddressSpaces>(function);
  const auto &defUse = context.get<DefUse>(function);
  forEachSource(pointer, defUse, {Opcode::Mov, Opcode::Selp}, [&](Instruction &source) {
    if (isGuardable(source) && bitWidth(source.mnemonic().type()) == 64 &&
        (source.mnemonic().space() == StateSpace::Generic
             ? spaces.of(baseOf(source)) == StateSpace::Generic
             : mayReadVtable(source, defUse)))
      loads.push_back(&source);
  });
  return loads;
}

class GuardPointers final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    std::vector<const CallSite *> calls = prepareIndirectCalls(module, context.analyses());
    if (calls.empty())
      return Changed::Nothing;
    if (module.pointerWidth() != 64)
      return makeError({module.name().str()}, "guard-calls needs 64-bit addresses");
    if (!raiseVersion(module, firstWithGenericInitializers))
      return makeError({module.name().str()}, "guard-calls needs PTX 3.1, which this module cannot "
                                              "have: it is for sm_1x, or names constant banks");
    llvm::SetVector<Function *> callers;
    for (const CallSite *call : calls) {
      plan(*call, context);
      callers.insert(&call->instruction().parent()->parent());
    }
    for (Function *caller : callers)
      planVirtualBases(*caller, context);

    const World &world = context.world();
    size_t directCalls = chooseSharedTests();
    bool mayNumber = !whyNotNumber(module, context) && directCalls <= mostDirectCalls;
    PointerCheck check(module, world, context.get<CallGraph>(module).addressTaken());

    auto staysSmall = [&](const Instruction &instruction) {
      return world.keepsFrameSmall(instruction.parent()->parent());
    };
    for (const auto &[load, read] : reads_) {
      guardRead(*load, read, check);
      if (!staysSmall(*load))
        guardAgainstHostVtables(*load, read, check);
    }
    for (Promotion &promotion : calls_) {
      if (staysSmall(*promotion.call))
        guardCallInPlace(promotion, check);
      else if (lacksRoom_.contains(promotion.call) ||
               (mayNumber && mayShare(promotion) && dispatchers_.contains(promotion.functions)))
        guardInDispatcher(promotion, check);
      else
        guardCall(promotion, mayNumber, check);
    }
    for (Function *caller : callers)
      if (world.keepsFrameSmall(*caller))
        markStopsUniform(*caller);
    if (world.isClosed && directCalls > mostDirectCalls)
      context.diagnostics().warn({module.name().str()},
                                 "guard-calls: the module has too many calls and targets to number "
                                 "its functions, so a pointer from another module may pass");
    return Changed::Everything;
  }

  struct Read {
    /// What needs the load, and for what, as in "the call in 'f()' reads its target".
    std::string purpose;
    /// Whether it loads from the table itself, rather than the pointer to the table.
    bool isOfTable;
    /// Whether only a vtable could lead to a function, so that no table of the host's is of use.
    bool isOfVtable = false;
  };

  void plan(const CallSite &call, PassContext &context) {
    Instruction &instruction = call.instruction();
    Function &caller = instruction.parent()->parent();
    auto *pointer = call.callee.plain<Register>();
    if (!canPromote(call) || bitWidth(pointer->type()) != 64) {
      context.diagnostics().warn(caller.module().locate(instruction),
                                 "guard-calls cannot check this call: it passes its target or its "
                                 "values in an unusual way");
      return;
    }
    bool isClosed = context.world().isClosed;
    CalleeSet set = context.get<CalleeSets>(caller.module()).of(call, isClosed);
    Promotion &promotion = calls_.emplace_back();
    promotion.call = &instruction;
    promotion.functions = std::move(set.functions);
    promotion.keepsIndirectCall = !isClosed && set.basis != CalleeSet::Basis::Values;
    context.remark(instruction, "call guarded; " + Twine(promotion.functions.size()) +
                                    " functions of this module fit it");

    const auto &graph = context.get<CallGraph>(caller.module());
    bool isVirtual = isClosed && context.world().host && set.virtualCall &&
                     llvm::all_of(promotion.functions,
                                  [&](Function *callee) { return graph.isOnlyVirtual(*callee); });
    if (!context.world().keepsFrameSmall(caller))
      findRoom(promotion, call);
    for (Instruction *slotLoad : findLoads(*pointer, caller, context)) {
      // A table's entry may be tested, and then not called.
      reads_[slotLoad] = {describeCall(instruction) + " reads its target", true,
                          isVirtual && slotLoad == set.virtualCall->slotLoad &&
                              context.get<DefUse>(caller).reads(*pointer).size() == 1};
      for (Instruction *tableLoad : findLoads(baseOf(*slotLoad), caller, context))
        reads_.insert({tableLoad, {describeCall(instruction) + " finds its target", false}});
    }
  }

  /// A call of a few targets that finds none shares its tests, or leaves all to the search.
  void findRoom(Promotion &promotion, const CallSite &call) {
    const Function &caller = call.instruction().parent()->parent();
    if (promotion.keepsIndirectCall) {
      if (!budget_.admit(caller, ArrayRef(promotion.functions).take_front(longestChain)))
        promotion.functions.clear();
    } else if (promotion.functions.size() <= longestChain && canForward(call) &&
               !budget_.admit(caller, promotion.functions)) {
      lacksRoom_.insert(promotion.call);
    }
  }

  static bool mayShare(const Promotion &promotion) {
    return !promotion.keepsIndirectCall && promotion.functions.size() > longestChain &&
           canForward(CallSite(*promotion.call));
  }

  /// Returns how many direct calls are left.
  size_t chooseSharedTests() {
    size_t directCalls = 0;
    std::map<std::vector<Function *>, size_t> copies;
    for (const Promotion &promotion : calls_)
      if (!lacksRoom_.contains(promotion.call))
        (mayShare(promotion) ? copies[promotion.functions] : directCalls) +=
            promotion.functions.size();
    for (const auto &[targets, count] : copies) {
      bool isShared = count > std::max(mostCopies, targets.size());
      if (isShared)
        dispatchers_[targets] = nullptr;
      directCalls += isShared ? targets.size() : count;
    }
    return directCalls;
  }

  /// A call through a virtual base first reads a vtable to find that base.
  void planVirtualBases(Function &caller, PassContext &context) {
    for (Instruction *load : findOffsetLoads(caller, context.analyses())) {
      if (!isGuardable(*load) || !findsVirtualBase(*load, context.analyses()))
        continue;
      std::string purpose = "the use of a virtual base" + describePlace(*load) + " finds it";
      reads_.insert({load, {purpose, true}});
      for (Instruction *tableLoad : findLoads(baseOf(*load), caller, context))
        reads_.insert({tableLoad, {purpose, false}});
    }
  }

  static void guardRead(Instruction &load, const Read &read, PointerCheck &check) {
    Register *base = &baseOf(load);
    // A huge offset may be all of the address.
    if (addressOf(load).offset() < nullPageSize) {
      Builder hot(load);
      Register *isNull = hot.compare(Modifier::Lt, Type::U64, base, Operand::integer(nullPageSize));
      Register *isBad = read.isOfVtable ? hot.compute(Opcode::Or, Type::Pred,
                                                      {isNull, check.isInHostProgram(hot, base)})
                                        : isNull;
      Builder cold(insertColdBlock(load, isBad), &load);
      check.emitFailure(cold, read.isOfVtable ? base : Operand::integer(0),
                        read.purpose + (read.isOfTable ? " through the vtable or table pointer"
                                                       : " through the object pointer"));
    }
  }

  static void guardAgainstHostVtables(Instruction &load, const Read &read, PointerCheck &check) {
    Register *base = &baseOf(load);
    Variable *sample = check.hostVtableSample();
    if (!sample || !read.isOfTable)
      return;
    Builder hot(load);
    Register *distance =
        hot.compute(Opcode::Sub, Type::U64,
                    {base, hot.load(StateSpace::Const, Type::U64, Operand::address(sample))});
    Register *shifted =
        hot.compute(Opcode::Add, Type::U64, {distance, Operand::integer(vtableSpread)});
    Register *isNear =
        hot.compare(Modifier::Lt, Type::U64, shifted, Operand::integer(2 * vtableSpread));
    Builder cold(insertColdBlock(load, isNear), &load);
    check.emitForRead(cold, base, read.purpose + " through the vtable pointer");
  }

  /// See Utils/SmallFrames.h. Where other modules may supply the target, only null is caught.
  static void guardCallInPlace(const Promotion &promotion, PointerCheck &check) {
    Instruction &call = *promotion.call;
    Operand pointer = CallSite::calleeOf(call);
    Builder hot(call);
    Register *isBad = hot.compare(Modifier::Eq, Type::U64, pointer,
                                  promotion.keepsIndirectCall ? Operand::integer(0) : pointer);
    if (!promotion.keepsIndirectCall)
      for (Function *function : promotion.functions)
        isBad = hot.compute(
            Opcode::And, Type::Pred,
            {isBad, hot.compare(Modifier::Ne, Type::U64, pointer, materialize(hot, {function}))});
    Builder cold(insertColdBlock(call, isBad), &call);
    check.emitFailure(cold, pointer, describeCall(call) + " has the target");
  }

  static void guardCall(Promotion &promotion, bool mayNumber, PointerCheck &check) {
    Instruction &call = *promotion.call;
    bool isComplete = !std::exchange(promotion.keepsIndirectCall, true);
    if (!mayNumber && promotion.functions.size() > longestChain) {
      promotion.functions.resize(longestChain);
      isComplete = false;
    }
    // This leaves the indirect call alone in the block for a pointer that matched nothing.
    promote(promotion);

    std::string what = describeCall(call) + " has the target";
    Builder builder(call);
    CallSite site(call);
    if (!isComplete)
      return check.emitForCall(builder, site.callee, *site.signature(), what);
    check.emitFailure(builder, site.callee, what);
    call.erase();
  }

  /// The dispatcher is also given the words that name the call.
  void guardInDispatcher(Promotion &promotion, PointerCheck &check) {
    Instruction &call = *promotion.call;
    Function *&dispatcher = dispatchers_[promotion.functions];
    if (!dispatcher) {
      Forwarder shared = addForwarder(dispatcherPrefix, CallSite(call), /*extraCount=*/2);
      promote({.call = &shared.call, .functions = promotion.functions});
      Builder unknown(shared.call);
      check.emitFailure(unknown, shared.extras[0], shared.extras[1]);
      shared.call.erase();
      dispatcher = &shared.function;
    }
    Builder builder(call);
    promotion.functions.clear();
    promotion.dispatchRest(*dispatcher);
    promotion.extras.emplace_back(emitString(builder, describeCall(call) + " has the target"));
    promote(promotion);
  }

  std::vector<Promotion> calls_;
  llvm::MapVector<Instruction *, Read> reads_;
  std::map<std::vector<Function *>, Function *> dispatchers_;
  CaseBudget budget_;
  llvm::DenseSet<const Instruction *> lacksRoom_;
};

} // namespace

std::unique_ptr<Pass> createGuardPointersPass(PassOptions &) {
  return std::make_unique<GuardPointers>();
}

} // namespace ptxopt
