// A pass plugin that counts each kernel's indirect calls at run time, in a variable named
// __ptxopt_calls_<kernel>. Calls in the functions that the kernel reaches count too.

#include "ptxopt/IR/Builder.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/Plugin.h"
#include "ptxopt/Transforms/Utils/Normalize.h"

using namespace ptxopt;

namespace {

Variable &addWord(Module &module, const Twine &name, StateSpace space) {
  Variable &variable = module.addVariable(module.uniqueName(name));
  variable.space = space;
  variable.type = Type::U64;
  return variable;
}

/// A function cannot know its kernel, so each kernel leaves its counter's address in `current`.
void announceCounter(Function &kernel, Variable &current) {
  Variable &counter =
      addWord(kernel.module(), "__ptxopt_calls_" + kernel.name(), StateSpace::Global);
  counter.linkage = Linkage::Visible;
  Builder builder(kernel.entry(), kernel.entry().begin(), nullptr);
  Register *address = builder.compute(Opcode::Mov, Type::U64, {&counter});
  builder.store(StateSpace::Shared, Type::U64, Operand::address(&current), address);
}

void countCall(Instruction &call, Variable &current) {
  Builder builder(call);
  Register *counter = builder.load(StateSpace::Shared, Type::U64, Operand::address(&current));
  builder.create(Mnemonic::get("red.global.add.u64"),
                 {Operand::address(counter), Operand::integer(1)}, call.guard());
}

class CountCalls : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    if (context.world().isRelocatable || module.pointerWidth() != 64)
      return makeError("count-calls needs a whole 64-bit program");

    Variable &current = addWord(module, "__ptxopt_current_counter", StateSpace::Shared);
    for (Function *function : module.definedFunctions()) {
      normalize(*function);
      for (const CallSite &call : CallSite::collect(*function)) {
        if (!call.isIndirect())
          continue;
        countCall(call.instruction(), current);
        context.remark(call.instruction(), "counting this call");
      }
      if (function->isKernel)
        announceCounter(*function, current);
    }
    return Changed::Everything;
  }
};

} // namespace

PTXOPT_PLUGIN(registry) {
  registry.add({"count-calls", "Count each kernel's indirect calls at run time",
                [](PassOptions &) { return std::make_unique<CountCalls>(); }});
}
