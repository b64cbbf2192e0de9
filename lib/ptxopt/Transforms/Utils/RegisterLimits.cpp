#include "ptxopt/Transforms/Utils/RegisterLimits.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/AnalysisManager.h"

#include "llvm/Support/MathExtras.h"

#include <map>

namespace ptxopt {

static constexpr llvm::StringLiteral limitDirective = ".local_maxnreg";
static constexpr PtxVersion limitDirectiveVersion{8, 8};

static constexpr uint64_t fewestRegisters = 24;
static constexpr uint64_t mostRegisters = 255;

/// The product of a directive's numbers, or 0 if the function lacks it.
static uint64_t valueOf(const Function &function, StringRef name) {
  const Directive *directive = function.signature.find(name);
  if (!directive)
    return 0;
  uint64_t product = 1;
  for (const Operand &operand : directive->operands)
    if (operand.is(Operand::Kind::Integer))
      product = llvm::SaturatingMultiply(product, operand.bits());
  return product;
}

// Each quarter of a multiprocessor has its own registers, and hands them out in eights.
static constexpr uint64_t quarters = 4, registersOfQuarter = 16384, granule = 8, warpSize = 32;

static uint64_t registersForWarps(uint64_t warps) {
  uint64_t share = registersOfQuarter / warpSize / llvm::divideCeil(warps, quarters);
  return std::min(mostRegisters, llvm::alignDown(share, granule));
}

unsigned largestBlock(unsigned registers) {
  constexpr uint64_t mostThreads = 1024;
  uint64_t warps = registersOfQuarter / warpSize / llvm::alignTo(std::max(registers, 1U), granule);
  return std::min(mostThreads, warps * quarters * warpSize);
}

unsigned registersForBlock(unsigned threads) {
  return registersForWarps(llvm::divideCeil(std::max(threads, 1U), warpSize));
}

uint64_t registerLimitOf(const Function &kernel) {
  uint64_t limit = mostRegisters;
  if (uint64_t threads = std::max(valueOf(kernel, ".maxntid"), valueOf(kernel, ".reqntid"))) {
    uint64_t blocks = std::max<uint64_t>(valueOf(kernel, ".minnctapersm"), 1);
    limit =
        registersForWarps(llvm::SaturatingMultiply(llvm::divideCeil(threads, warpSize), blocks));
  }
  if (uint64_t stated = valueOf(kernel, ".maxnreg"))
    limit = std::min(limit, stated);
  return limit;
}

static bool lowerLimit(Function &function, uint64_t limit, StringRef name = limitDirective) {
  limit = std::max(limit, fewestRegisters);
  if (uint64_t present = valueOf(function, name); present && present <= limit)
    return false;
  Module &module = function.module();
  SmallVector<Directive> directives(function.signature.directives);
  llvm::erase_if(directives, [&](const Directive &other) { return other.name == name; });
  directives.push_back({name, module.copy<Operand>(Operand::integer(static_cast<int64_t>(limit)))});
  function.signature.directives = module.copy<Directive>(directives);
  return true;
}

bool capRegisters(Function &kernel, unsigned limit, bool includesCallees) {
  if (includesCallees)
    return lowerLimit(kernel, limit, ".maxnreg");
  return kernel.module().version >= limitDirectiveVersion && lowerLimit(kernel, limit);
}

void capUnboundedKernels(Module &module, unsigned limit) {
  for (Function *function : module.definedFunctions())
    if (function->isKernel && !valueOf(*function, ".maxntid") && !valueOf(*function, ".reqntid"))
      capRegisters(*function, limit, /*includesCallees=*/true);
}

/// To ptxas a small struct is no different from a number of its size.
static bool takeSameRegisters(const Signature &a, const Signature &b) {
  auto allSame = [](ArrayRef<Variable *> x, ArrayRef<Variable *> y) {
    return std::ranges::equal(x, y, {}, &Variable::size, &Variable::size);
  };
  return passSameValues(a, b) ||
         (allSame(a.parameters, b.parameters) && allSame(a.results, b.results));
}

namespace {

/// Walks the calls as nvlink sees them: an indirect one reaches every function of its signature
/// whose address is taken.
class CallWalker {
public:
  explicit CallWalker(const CallGraph &calls) : calls_(calls) {}

  /// The functions that `kernel` can reach and that no earlier kernel could.
  std::vector<Function *> reach(Function &kernel) {
    reached_.clear();
    followCalls(kernel);
    for (size_t next = 0; next != reached_.size(); ++next)
      followCalls(*reached_[next]);
    return reached_;
  }

private:
  void add(Function &function) {
    Function &body = function.resolveAlias();
    if (body.isDefined() && seen_.insert(&body).second)
      reached_.push_back(&body);
  }

  void followCalls(Function &caller) {
    for (const CallSite &call : calls_.callsIn(caller)) {
      if (Function *callee = call.directCallee())
        add(*callee);
      else if (const Signature *signature = call.signature())
        addTargets(*signature);
    }
  }

  void addTargets(const Signature &signature) {
    if (llvm::any_of(signatures_,
                     [&](const Signature *seen) { return passSameValues(*seen, signature); }))
      return;
    signatures_.push_back(&signature);
    for (Function *target : calls_.addressTaken())
      if (takeSameRegisters(target->signature, signature))
        add(*target);
  }

  const CallGraph &calls_;
  std::vector<const Signature *> signatures_;
  llvm::DenseSet<Function *> seen_;
  std::vector<Function *> reached_;
};

} // namespace

bool limitCalleeRegisters(Module &module, std::optional<unsigned> ceiling) {
  if (module.version < limitDirectiveVersion)
    return false;
  std::vector<std::pair<uint64_t, Function *>> kernels;
  for (Function *function : module.definedFunctions())
    if (uint64_t limit = registerLimitOf(*function); function->isKernel && limit < mostRegisters)
      kernels.emplace_back(limit, function);
  if (kernels.empty())
    return false;

  llvm::stable_sort(kernels, llvm::less_first());
  AnalysisManager analyses;
  CallWalker walker(analyses.get<CallGraph>(module));
  bool changed = false;
  for (auto [limit, kernel] : kernels)
    for (Function *callee : walker.reach(*kernel))
      changed |= lowerLimit(*callee, std::min<uint64_t>(limit, ceiling.value_or(mostRegisters)));
  return changed;
}

void limitFunctionsNamedElsewhere(Module &part, Module &whole) {
  if (part.version < limitDirectiveVersion)
    return;
  std::map<uint64_t, std::vector<Symbol *>> kernels;
  for (Function *function : whole.definedFunctions())
    if (uint64_t limit = registerLimitOf(*function);
        function->isKernel && limit < mostRegisters && !part.lookUp(function->name()))
      kernels[limit].push_back(function);
  for (const auto &[limit, roots] : kernels)
    for (Symbol *reached : reachableFrom(roots))
      if (auto *own = dyn_cast_if_present<Function>(part.lookUp(reached->name()));
          own && own->isDefined() && !own->isKernel)
        lowerLimit(*own, limit);
}

} // namespace ptxopt
