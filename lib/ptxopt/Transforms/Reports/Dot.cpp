// dot-cfg and dot-callgraph: the module's graphs in Graphviz's language.

#include "ptxopt/IR/CallSite.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/NameFilter.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Reports/ReportPass.h"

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

class DotCfgPass final : public ReportPass {
public:
  explicit DotCfgPass(PassOptions &options)
      : ReportPass(options), isBrief_(options.takeFlag("brief")) {
    for (const std::string &pattern : options.takeAll("only"))
      if (Error error = functions_.add(pattern))
        options.reject(toString(std::move(error)));
  }

private:
  Error report(Module &module, PassContext &context, raw_ostream &os) override {
    os << "digraph cfg {\n  node [shape=box, fontname=monospace];\n";
    unsigned drawn = 0;
    for (const Function *function : module.definedFunctions())
      if (functions_.accepts(function->name()))
        draw(*function, "f" + std::to_string(drawn++), os);
    os << "}\n";
    if (!drawn && !functions_.empty())
      context.diagnostics().warn({module.name().str()}, "dot-cfg: no function's name matches");
    return Error::success();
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
    os << "  subgraph cluster_" << name << " {\n    " << label(demangle(function.name())) << ";\n";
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

class DotCallGraphPass final : public ReportPass {
public:
  using ReportPass::ReportPass;

private:
  Error report(Module &module, PassContext &, raw_ostream &os) override {
    os << "digraph calls {\n  rankdir=LR;\n  node [shape=box];\n";
    llvm::DenseMap<Function *, size_t> numbers;
    for (Function *function : module.functions()) {
      size_t number = numbers.try_emplace(function, numbers.size()).first->second;
      os << "  f" << number << " [" << label(demangle(function->name()));
      if (function->isKernel)
        os << ", style=bold";
      else if (!function->resolveAlias().isDefined())
        os << ", style=dotted";
      os << "];\n";
    }
    for (Function *function : module.functions()) {
      llvm::SetVector<Function *> callees;
      if (function->aliasee)
        callees.insert(function->aliasee);
      for (const CallSite &call : CallSite::collect(*function))
        if (!call.isIndirect())
          callees.insert(call.directCallee());
      for (Function *callee : callees)
        os << "  f" << numbers[function] << " -> f" << numbers[callee] << ";\n";
    }
    os << "}\n";
    return Error::success();
  }
};

} // namespace

std::unique_ptr<Pass> createDotCfgPass(PassOptions &options) {
  return std::make_unique<DotCfgPass>(options);
}

std::unique_ptr<Pass> createDotCallGraphPass(PassOptions &options) {
  return std::make_unique<DotCallGraphPass>(options);
}

} // namespace ptxopt
