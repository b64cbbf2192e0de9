// dot-cfg: each function's control-flow graph in Graphviz's language.

#include "ptxopt/IR/Printer.h"
#include "ptxopt/Support/NameFilter.h"
#include "ptxopt/Transforms/Check/Reports/DotLabel.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Describe.h"

#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

namespace {

class DotCfgPass final : public Pass {
public:
  explicit DotCfgPass(PassOptions &options) : isBrief_(options.takeFlag("brief")) {
    options.takePatterns("only", functions_);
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
    os << "  subgraph cluster_" << name << " {\n    " << dotLabel(sourceName(function.name()))
       << ";\n";
    for (const BasicBlock &block : function) {
      os << "    " << name << 'b' << block.id() << " [" << dotLabel(describe(block)) << "];\n";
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

} // namespace

std::unique_ptr<Pass> createDotCfgPass(PassOptions &options) {
  return std::make_unique<DotCfgPass>(options);
}

} // namespace ptxopt
