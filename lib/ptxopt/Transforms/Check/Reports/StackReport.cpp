// stack-report: the most stack that each kernel can need, through indirect calls too.
//
//   kernel walk(int): unbounded, 688 bytes for each turn of a cycle
//          0  walk(int)
//        344  even(int)  (through a pointer at main.cu:22)
//     cycle:
//        344  odd(int)  (through a pointer at main.cu:17)
//        344  even(int)  (through a pointer at main.cu:17)

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Describe.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {
namespace {

class KernelReport {
public:
  KernelReport(Function &kernel, const CallPaths &paths, const Resources &resources)
      : kernel_(kernel), paths_(paths), resources_(resources),
        reachable_(paths.reachableFrom(&kernel)) {}

  void print(PassContext &context) {
    std::string text;
    llvm::raw_string_ostream os(text);
    os << "kernel " << sourceName(kernel_.name()) << ": ";
    auto frames = [&](const Function &function) { return frameOf(function); };
    if (const CallPaths::Edge *edge = findEdgeOnCycle()) {
      CallPaths::Path cycle = paths_.cycleThrough(*edge);
      os << "unbounded, " << stackBytes(cycle, frames) << " bytes for each turn of a cycle\n";
      printFromKernel(paths_.shortestPath(kernel_, edge->caller()), os);
      printCalls(cycle, os << "  cycle:\n");
    } else {
      CallPaths::Path path = paths_.deepestPath(kernel_, frames);
      os << frameOf(kernel_) + stackBytes(path, frames) << " bytes\n";
      printFromKernel(path, os);
    }
    printOmissions(context, os);
    printEscaped(context.output(), text);
  }

private:
  uint64_t frameOf(const Function &function) const {
    if (auto kernel = resources_.find(kernel_.name()); kernel != resources_.end())
      if (const auto &copies = kernel->second.copiedFrames; copies.contains(function.name()))
        return copies.lookup(function.name());
    auto own = resources_.find(function.name());
    return own == resources_.end() ? 0 : own->second.frameBytes;
  }

  const CallPaths::Edge *findEdgeOnCycle() const {
    for (Function *function : llvm::reverse(reachable_))
      if (const CallPaths::Edge *edge = paths_.findEdgeOnCycle(*function))
        return edge;
    return nullptr;
  }

  void printFrame(const Function &function, raw_ostream &os) const {
    os << llvm::format_decimal(frameOf(function), 8) << "  " << sourceName(function.name());
  }

  void printFromKernel(const CallPaths::Path &path, raw_ostream &os) const {
    printFrame(kernel_, os);
    printCalls(path, os << '\n');
  }

  void printCalls(const CallPaths::Path &path, raw_ostream &os) const {
    for (const CallPaths::Edge &edge : path) {
      printFrame(*edge.callee, os);
      os << (edge.call->isIndirect() ? "  (through a pointer at " : "  (called at ")
         << fileAndLine(kernel_.module().locate(edge.call->instruction())) << ")\n";
    }
  }

  void printOmissions(PassContext &context, raw_ostream &os) const {
    bool mayLeave = false;
    for (Function *function : reachable_) {
      bool allocates = false;
      function->forEachInstruction([&](Instruction &instruction) {
        allocates |= instruction.is(Opcode::Alloca);
        mayLeave |= isIndirectCall(instruction);
      });
      if (allocates)
        os << "  not counted: alloca in " << sourceName(function->name()) << '\n';
      if (!function->isDefined())
        os << "  not counted: the external function " << sourceName(function->name()) << '\n';
    }
    if (mayLeave && !context.world().isClosed)
      os << "  not counted: targets of indirect calls in other modules\n";
  }

  Function &kernel_;
  const CallPaths &paths_;
  const Resources &resources_;
  std::vector<Function *> reachable_;
};

class StackReportPass final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    std::vector<Function *> kernels = module.definedFunctions();
    llvm::erase_if(kernels, [](const Function *function) { return !function->isKernel; });
    if (kernels.empty())
      return Changed::Nothing;
    Expected<Resources> resources = context.measure(module);
    if (!resources)
      return resources.takeError();
    CallPaths paths(module, context.analyses(), context.world().isClosed);
    for (Function *kernel : kernels)
      KernelReport(*kernel, paths, *resources).print(context);
    return Changed::Nothing;
  }
};

} // namespace

std::unique_ptr<Pass> createStackReportPass(PassOptions &) {
  return std::make_unique<StackReportPass>();
}

} // namespace ptxopt
