// dot-cfg and dot-callgraph: the module's graphs in Graphviz's language.

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Support/NameFilter.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Describe.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {
namespace {

/// A quoted label that shows `text` as it is. Lines that end in a newline are set flush left.
std::string label(StringRef text) {
  std::string quoted = "label=\"";
  for (char character : text) {
    if (character == '\n')
      quoted += "\\l";
    else if (character == '&')
      quoted += "&amp;";
    else if (character == '"' || character == '\\')
      quoted += {'\\', character};
    else if (character != '\t')
      quoted += character;
  }
  return quoted + '"';
}

class DotCfgPass final : public Pass {
public:
  explicit DotCfgPass(PassOptions &options) : isBrief_(options.takeFlag("brief")) {
    for (const std::string &pattern : options.takeAll("only"))
      if (Error error = functions_.add(pattern))
        options.reject(toString(std::move(error)));
  }

private:
  Expected<Changed> run(Module &module, PassContext &context) override {
    raw_ostream &os = context.output();
    os << "digraph cfg {\n  node [shape=box, fontname=monospace];\n";
    unsigned drawn = 0;
    for (const Function *function : module.definedFunctions())
      if (functions_.accepts(function->name()))
        draw(*function, "f" + std::to_string(drawn++), os);
    os << "}\n";
    if (!drawn && !functions_.empty())
      context.diagnostics().warn({module.name().str()}, "dot-cfg: no function's name matches");
    return Changed::Nothing;
  }

  std::string describe(const BasicBlock &block) const {
    std::string text = block.name().empty() ? "#" + std::to_string(block.id()) : block.name().str();
    llvm::raw_string_ostream os(text);
    if (isBrief_)
      return text;
    os << ":\n";
    for (const Instruction &instruction : block) {
      if (instruction.isMarker())
        continue;
      printInstruction(instruction, os << "  ");
      os << '\n';
    }
    return text;
  }

  void draw(const Function &function, StringRef name, raw_ostream &os) const {
    os << "  subgraph cluster_" << name << " {\n    " << label(sourceName(function.name()))
       << ";\n";
    for (const BasicBlock &block : function) {
      os << "    " << name << 'b' << block.id() << " [" << label(describe(block)) << "];\n";
      const Instruction *branch = block.terminator();
      SmallVector<BasicBlock *, 2> successors = block.successors();
      for (auto [index, successor] : llvm::enumerate(successors)) {
        os << "    " << name << 'b' << block.id() << " -> " << name << 'b' << successor->id();
        if (branch && block.fallthrough() && index + 1 == successors.size())
          os << " [style=dashed]";
        else if (branch && branch->is(Opcode::Brx))
          os << " [label=" << index << ']';
        os << ";\n";
      }
    }
    os << "  }\n";
  }

  NameFilter functions_;
  bool isBrief_;
};

class DotCallGraphPass final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    raw_ostream &os = context.output();
    os << "digraph calls {\n  rankdir=LR;\n  node [shape=box];\n";
    llvm::DenseMap<Function *, size_t> numbers;
    for (Function *function : module.functions()) {
      size_t number = numbers.try_emplace(function, numbers.size()).first->second;
      os << "  f" << number << " [" << label(sourceName(function->name()));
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

std::unique_ptr<Pass> createDotCfgPass(PassOptions &options) {
  return std::make_unique<DotCfgPass>(options);
}

std::unique_ptr<Pass> createDotCallGraphPass(PassOptions &) {
  return std::make_unique<DotCallGraphPass>();
}

} // namespace ptxopt
