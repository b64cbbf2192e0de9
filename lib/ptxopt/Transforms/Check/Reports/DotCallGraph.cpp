// dot-callgraph: who calls whom, through pointers too, in Graphviz's language.

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Transforms/Check/Reports/DotLabel.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Describe.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

namespace {

class DotCallGraphPass final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    raw_ostream &os = context.output();
    os << "digraph calls {\n  rankdir=LR;\n  node [shape=box];\n";
    llvm::DenseMap<Function *, size_t> numbers;
    for (Function *function : module.functions()) {
      size_t number = numbers.try_emplace(function, numbers.size()).first->second;
      os << "  f" << number << " [" << dotLabel(sourceName(function->name()));
      if (function->isKernel)
        os << ", style=bold";
      else if (!function->resolveAlias().isDefined())
        os << ", style=dotted";
      os << "];\n";
    }
    CallPaths paths(module, context.analyses(), context.world().isClosed);
    for (Function *function : module.functions()) {
      // With each callee, whether it is reached through a pointer.
      llvm::SetVector<std::pair<Function *, unsigned>> callees;
      if (function->aliasee)
        callees.insert({function->aliasee, false});
      else
        for (const CallPaths::Edge &edge : paths.edgesFrom(*function))
          callees.insert({edge.callee, edge.call->isIndirect()});
      for (auto [callee, isIndirect] : callees)
        os << "  f" << numbers[function] << " -> f" << numbers[callee]
           << (isIndirect ? " [style=dashed];\n" : ";\n");
    }
    os << "}\n";
    return Changed::Nothing;
  }
};

} // namespace

std::unique_ptr<Pass> createDotCallGraphPass(PassOptions &) {
  return std::make_unique<DotCallGraphPass>();
}

} // namespace ptxopt
