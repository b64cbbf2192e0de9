// Prints what a plugin's passes are shown, for each thing that they can ask for.

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/Plugin.h"

#include "llvm/Support/raw_ostream.h"

using namespace ptxopt;

namespace {

struct List final : Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    context.output() << (context.world().isClosed ? "closed:" : "open:");
    for (Function *function : module.definedFunctions())
      context.output() << ' ' << function->name();
    if (context.world().host)
      for (const HostFunction &function : context.world().host->functions)
        context.output() << " host:" << function.symbol.name;
    context.output() << '\n';
    return Changed::Nothing;
  }

  Error checkProgram(Module &unit, ArrayRef<Module *> program, DiagnosticEngine &,
                     raw_ostream &output) override {
    output << unit.name() << " is one of " << program.size() << '\n';
    return Error::success();
  }
};

} // namespace

PTXOPT_PLUGIN(registry) {
  auto create = [](PassOptions &) { return std::make_unique<List>(); };
  auto add = [&](const char *name, PassNeeds needs) {
    registry.add(
        {.name = name, .description = "List the functions", .create = create, .needs = needs});
  };
  add("list-linked", {.closedWorld = true});
  add("list-host", {.hostSide = true});
  add("list-units", {.otherUnits = true});
}
