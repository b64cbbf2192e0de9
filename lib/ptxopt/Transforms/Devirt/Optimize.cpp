// optimize: makes indirect and virtual calls as fast as direct ones. It is a pipeline
// of small passes, and leaves alone every function that has no part in such a call.
//
// The options `threshold`, `growth` and `module-growth` are those of inline.

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Transforms/Check/Guards/Guards.h"
#include "ptxopt/Transforms/Devirt/StackRemarks.h"
#include "ptxopt/Transforms/Passes.h"

#include "llvm/Support/FormatVariadic.h"

namespace ptxopt {
namespace {

class Optimize final : public Pass {
public:
  explicit Optimize(PassOptions &options) {
    for (StringRef key : {"threshold", "growth", "module-growth"})
      if (unsigned number = options.takeNumber(key, ~0U); number != ~0U)
        inlinerOptions_ += (";" + key + "=" + Twine(number)).str();
  }

private:
  Expected<Changed> run(Module &module, PassContext &context) override {
    Expected<Changed> changed = optimize(module, context);
    if (!changed || !optimizeAddsGuards(context))
      return changed;
    if (*changed == Changed::Nothing)
      return guardCalls(module, context);
    if (Error error = context.run("guard-stack", module).takeError())
      return error;
    return changed;
  }

  Expected<Changed> optimize(Module &module, PassContext &context) const {
    Location place{module.name().str()};
    if (!context.get<CallGraph>(module).hasIndirectCalls()) {
      context.remark(place, "the module makes no indirect call, and is left as it is");
      return Changed::Nothing;
    }
    if (module.isDebug()) {
      context.diagnostics().warn(place, "optimize leaves code that was compiled with -G as it is, "
                                        "so that it can be debugged; use -lineinfo instead");
      return Changed::Nothing;
    }

    std::optional<Resources> before = measure(module, context);
    if (Error error = transform(module, context))
      return error;
    for (Function *function : module.definedFunctions())
      if (function->isNormalized && context.wantsRemarks())
        explainStackObjects(*function, context);
    if (std::optional<Resources> after = before ? measure(module, context) : std::nullopt)
      compare(module, *before, *after, context);
    return Changed::Everything;
  }

  Error transform(Module &module, PassContext &context) const {
    if (optimizeAddsGuards(context))
      if (Error error = context.run("guard-pointers", module).takeError())
        return error;
    std::string resolve = "dead-functions,specialize-members,reroll-loops,follow-stack-objects,"
                          "split-member-calls,promote-calls<own-classes>,reroll-calls,"
                          "peel-recursion,promote-calls,";
    resolve += "inline<" + inlinerOptions_ + ">,dead-functions,simplify<edited-only>";
    if (Error error = context.run(resolve, module).takeError())
      return error;

    // A dispatch inside a copied case waits for the next round.
    constexpr unsigned maxRounds = 3;
    bool isSettled = false;
    for (unsigned round = 0; round != maxRounds && !std::exchange(isSettled, true); ++round)
      for (StringRef pass : {"unswitch-dispatch<edited-only>", "thread-dispatch<edited-only>"}) {
        Expected<Changed> changed = context.run(pass, module);
        if (changed && *changed != Changed::Nothing) {
          isSettled = false;
          changed = context.run("simplify<edited-only>", module);
        }
        if (!changed)
          return changed.takeError();
      }

    std::string rest = "dead-functions,copy-for-calls<edited-only>,simplify<edited-only>,"
                       "hoist-invariants<edited-only>,simplify<edited-only>,flatten-recursion,"
                       "dead-bits<edited-only>,fold-booleans<edited-only>,merge-loops<edited-only>,"
                       "hoist-from-cases<edited-only>,promote-in-loops<edited-only>,"
                       "infer-address-spaces<edited-only>,merge-loads<edited-only>,";
    // portable-calls still needs the dispatches and the values, and lowers them itself.
    rest += context.needs().hostAddresses
                ? "simplify<edited-only>,dead-functions"
                : "tabulate-classes,pool-vtable-addresses,number-functions,simplify<edited-only>,"
                  "dead-functions,join-exits<edited-only>,coalesce-copies<edited-only>";
    return context.run(rest, module).takeError();
  }

  static std::optional<Resources> measure(Module &module, PassContext &context) {
    if (!context.wantsRemarks())
      return std::nullopt;
    Expected<Resources> resources = context.measure(module);
    if (resources)
      return std::move(*resources);
    context.remark({module.name().str()},
                   "cannot measure the kernels: " + toString(resources.takeError()));
    return std::nullopt;
  }

  static void compare(Module &module, const Resources &before, const Resources &after,
                      PassContext &context) {
    auto stack = [](const FunctionResources &kernel) {
      return kernel.stackBytes ? std::to_string(*kernel.stackBytes) : "unknown";
    };
    for (Function *kernel : module.definedFunctions()) {
      auto old = before.find(kernel->name()), now = after.find(kernel->name());
      if (kernel->isKernel && old != before.end() && now != after.end())
        context.remark({module.name().str()},
                       llvm::formatv("kernel '{0}': registers {1} -> {2}, stack bytes {3} -> {4}, "
                                     "code bytes {5} -> {6}",
                                     demangle(kernel->name()), old->second.registers,
                                     now->second.registers, stack(old->second), stack(now->second),
                                     old->second.codeBytes, now->second.codeBytes));
    }
  }

  std::string inlinerOptions_ = "for-dispatch";
};

} // namespace

std::unique_ptr<Pass> createOptimizePass(PassOptions &options) {
  return std::make_unique<Optimize>(options);
}

} // namespace ptxopt
