// guard-stack: before each call into or inside a recursion, checks that the callee's frame fits.
//
//   call f;   =>   stacksave sp;  if (sp - %stackend < frame of f) stop;  call f;
//
// %stackend and %stackinit_entry are the two ends of a thread's stack. ptxas knows them, though the
// ISA does not list them. Only ptxas knows the frames too, so the module is assembled once with the
// checks in place, and their constants are filled in afterwards.

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Transforms/Check/Guards/GuardCode.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Edits.h"
#include "ptxopt/Transforms/Utils/Helpers.h"
#include "ptxopt/Transforms/Utils/Normalize.h"
#include "ptxopt/Transforms/Utils/Promotion.h"
#include "ptxopt/Transforms/Utils/SmallFrames.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {
namespace {

/// Without ptxas: a guess at the registers that a function saves.
constexpr uint64_t guessedSaveArea = 128;
/// An indirect call with more targets asks for the largest of their frames.
constexpr size_t mostTargetsApart = 64;

bool isProgramCode(const Function &function) {
  return function.isDefined() &&
         (isDispatcher(function) || !function.name().starts_with("__ptxopt_"));
}

/// A function of ptxopt's own runs only as the kernel stops, unless it passes a call on.
bool isChecked(Function &callee) {
  return isProgramCode(callee) || llvm::any_of(CallSite::collect(callee), [](const CallSite &call) {
           return call.isIndirect() || isProgramCode(*call.directCallee());
         });
}

/// A dispatcher stands for many places, so its calls are known by their targets.
std::string describeChecked(Instruction &call) {
  Function *callee = CallSite(call).directCallee();
  return callee && isDispatcher(call.parent()->parent()) && !isDispatcher(*callee)
             ? "a call of " + quotedName(*callee)
             : describeCall(call);
}

class StackGuards {
public:
  StackGuards(Module &module, PassContext &context) : module_(module), context_(context) {}

  /// Chooses the calls, and normalizes their functions. Returns whether there are any.
  bool plan() {
    survey();
    for (Function *caller : std::exchange(callers_, {}))
      normalize(*caller, context_.analyses());
    if (!checks_.empty())
      survey();
    return !checks_.empty();
  }

  void insertChecks() {
    Function &overflow = addOverflowFunction();
    for (auto &[call, check] : checks_) {
      if (!CallSite(*call).isKnown() || call->guard()) {
        context_.diagnostics().warn(module_.locate(*call),
                                    "guard-calls cannot check the stack for this call: it passes "
                                    "its values in an unusual way");
        continue;
      }
      Builder hot(*call);
      Register *room = hot.compute(Opcode::Sub, Type::U32,
                                   {hot.compute(Mnemonic::get("stacksave.u32"), Type::U32, {}),
                                    hot.readSpecialRegister("%stackend")});
      Register *isShort = hot.function().createRegister(Type::Pred);
      if (CallSite(*call).isIndirect() && check.callees.size() <= mostTargetsApart) {
        hot.create(Mnemonic::get("setp.lt.u32"), {isShort, room, chooseNeed(hot, *call, check)});
      } else {
        Instruction &test = hot.create(Mnemonic::get("setp.lt.u32"),
                                       {isShort, room, Operand::integer(guessedSaveArea)});
        check.needs.push_back({check.callees, &test.operand(2)});
      }

      // Printing takes stack too, and nothing on it is needed any more.
      Builder cold(insertColdBlock(*call, isShort), call);
      cold.create(Mnemonic::get("stackrestore.u32"),
                  Operand(cold.readSpecialRegister("%stackinit_entry")));
      callHelper(cold, overflow, Operand(emitString(cold, describeChecked(*call))));
      cold.create(Mnemonic::get(Opcode::Trap), {});
      cold.block().setFallthrough(nullptr);
      if (context_.world().keepsFrameSmall(cold.function()))
        markStopsUniform(cold.function());
    }
  }

  void fillInSizes() {
    Expected<Resources> resources = context_.measure(module_);
    if (!resources)
      context_.diagnostics().warn({module_.name().str()},
                                  "guard-calls has to guess the sizes of stack frames: " +
                                      toString(resources.takeError()));
    // The bytes that a function takes before it comes to a check of its own.
    llvm::DenseMap<Function *, uint64_t> needs;
    auto most = [&](ArrayRef<Function *> functions) {
      uint64_t bytes = 0;
      for (Function *function : functions)
        bytes = std::max(bytes, needs.lookup(function));
      return bytes;
    };
    for (const auto &[function, unchecked] : uncheckedCallees_) {
      uint64_t frame = resources ? resources->lookup(function->name()).frameBytes
                                 : localBytes(*function) + guessedSaveArea;
      uint64_t below = most(unchecked);
      needs[function] = frame + below;
    }
    for (auto &[call, check] : checks_)
      for (const auto &[callees, bytes] : check.needs)
        *bytes = Operand::integer(most(callees));
  }

private:
  struct Check {
    SmallVector<Function *, 1> callees;
    /// The constants to fill in, each with the callees that it is for.
    SmallVector<std::pair<ArrayRef<Function *>, Operand *>, 1> needs;
  };

  /// The bytes for the target at hand, so that a large frame of another does not stop the call.
  static Register *chooseNeed(Builder &builder, Instruction &call, Check &check) {
    Register *need = builder.function().createRegister(Type::B32);
    Operand guess = Operand::integer(guessedSaveArea);
    check.needs.push_back({check.callees, &builder.move(*need, guess).operand(1)});
    for (Function *const &callee : check.callees) {
      Register *matches = builder.compare(Modifier::Eq, Type::U64, CallSite::calleeOf(call),
                                          materialize(builder, {callee}));
      Instruction &choice = builder.create(Mnemonic::get("selp.b32"), {need, guess, need, matches});
      check.needs.push_back({callee, &choice.operand(1)});
    }
    return need;
  }

  void survey() {
    checks_.clear();
    uncheckedCallees_.clear();
    CallPaths paths(module_, context_.analyses(), context_.world().isClosed);
    llvm::DenseSet<Function *> reachesRecursion;
    for (Function *function : paths.reachableFrom(module_.definedFunctions())) {
      SmallVector<Function *> &unchecked = uncheckedCallees_[function];
      for (const CallPaths::Edge &edge : paths.edgesFrom(*function)) {
        if (!isChecked(*edge.callee))
          continue;
        if (!paths.isRecursive(*function) && !reachesRecursion.contains(edge.callee)) {
          unchecked.push_back(edge.callee);
          continue;
        }
        checks_[&edge.call->instruction()].callees.push_back(edge.callee);
        if (reachesRecursion.insert(function).second)
          callers_.push_back(function);
      }
    }
  }

  Function &addOverflowFunction() {
    Helper helper = addHelper(module_, module_.uniqueName("__ptxopt_guard_overflow"), 1);
    markNoReturn(helper.function);
    Builder builder(helper.function.entry());
    Register *limit = builder.compute(Opcode::Sub, Type::U32,
                                      {builder.readSpecialRegister("%stackinit_entry"),
                                       builder.readSpecialRegister("%stackend")});
    emitThreadStop(
        builder,
        "%s would overflow the stack of %llu bytes, in a recursion. Raise the limit with "
        "cudaDeviceSetLimit(cudaLimitStackSize, bytes); -pass=stack-report gives the "
        "bytes for each turn",
        {helper.parameters[0], resize(builder, *limit, 32, 64)});
    return helper.function;
  }

  Module &module_;
  PassContext &context_;
  std::vector<Function *> callers_;
  llvm::MapVector<Instruction *, Check> checks_;
  /// Callees come before their callers.
  llvm::MapVector<Function *, SmallVector<Function *>> uncheckedCallees_;
};

class GuardStack final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    StackGuards guards(module, context);
    if (!guards.plan())
      return Changed::Nothing;
    if (module.version < PtxVersion{7, 3} || module.pointerWidth() != 64 ||
        module.architecture().value_or(Architecture{52}).number < 52) {
      context.diagnostics().warn({module.name().str()},
                                 "guard-calls cannot check the stack: that takes PTX 7.3, sm_52 "
                                 "and 64-bit addresses");
      return Changed::Everything;
    }
    guards.insertChecks();
    guards.fillInSizes();
    return Changed::Everything;
  }
};

} // namespace

std::unique_ptr<Pass> createGuardStackPass(PassOptions &) { return std::make_unique<GuardStack>(); }

} // namespace ptxopt
