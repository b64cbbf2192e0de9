#include "ptxopt/Program/Join/StockKernels.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/Analysis/TypeQueries.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Linker/Link.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

/// A kernel, the functions that it calls, and the variables and kernels that these name.
static llvm::SetVector<Symbol *> codeOf(Function &kernel) {
  llvm::SetVector<Symbol *> code;
  code.insert(&kernel);
  for (size_t next = 0; next < code.size(); ++next)
    if (auto *function = dyn_cast<Function>(code[next]); function && (!next || !function->isKernel))
      forEachGlobalReference(*function, [&](Symbol &used) { code.insert(&used); });
  return code;
}

static bool mayUsePointers(Symbol *symbol) {
  auto *function = dyn_cast<Function>(symbol);
  if (!function)
    return isVtable(cast<Variable>(*symbol));
  bool uses = needsAnotherUnit(*function) || typeQueryOf(*function);
  function->forEachInstruction([&](Instruction &each) { uses |= isIndirectCall(each); });
  forEachFunctionAddress(*function, [&](Operand &, Function &) { uses = true; });
  return uses;
}

/// Whether both builds must have one and the same. Each numbers its own literals.
static bool isCommon(Symbol &symbol) {
  if (auto *variable = dyn_cast<Variable>(&symbol))
    return variable->space != StateSpace::Shared && !isCompilerConstant(*variable);
  return cast<Function>(symbol).isKernel;
}

/// A number after a `$` is the compiler's, and may go to something else in the other build.
static bool hasSameName(const Symbol &symbol, const Module &other) {
  return !symbol.name().contains('$') && other.lookUp(symbol.name());
}

static std::vector<Symbol *> chooseKernels(const Module &kept, const Module &stock) {
  std::vector<Symbol *> chosen;
  for (Function *kernel : stock.definedFunctions())
    if (kernel->isKernel && llvm::none_of(codeOf(*kernel), [&](Symbol *symbol) {
          return mayUsePointers(symbol) || (isCommon(*symbol) && !hasSameName(*symbol, kept));
        }))
      chosen.push_back(kernel);
  return chosen;
}

/// Empty unless the variable is a literal, such as a string or `__func__`.
static std::string textOf(const Variable &variable) {
  if (!isCompilerConstant(variable) ||
      (variable.initializer && !variable.initializer->symbolicValues().empty()))
    return {};
  std::string text;
  llvm::raw_string_ostream os(text);
  os << int(variable.space) << ' ' << int(variable.type) << ' ' << variable.effectiveAlignment()
     << ' ' << variable.size().value_or(0);
  if (variable.initializer)
    forEachInitialValue(variable, [&](uint64_t offset, const Operand &value) {
      os << ' ' << offset << ':' << int(value.kind()) << ':' << value.bits();
    });
  return text;
}

/// A constant that points to a literal has one value, in the kernels of either build.
static void mergeLiterals(Module &module, const llvm::StringMap<Variable *> &kept) {
  llvm::DenseMap<Symbol *, Variable *> replacements;
  for (Variable *variable : module.variables())
    if (Variable *same = kept.lookup(textOf(*variable)); same && same != variable)
      replacements[variable] = same;
  for (Symbol *user : module.symbols())
    Module::forEachReference(*user, [&](Operand &operand) {
      if (Variable *same = replacements.lookup(operand.symbol()))
        operand.setSymbol(same);
    });
}

Expected<std::unique_ptr<Module>> withStockKernels(std::unique_ptr<Module> kept,
                                                   std::unique_ptr<Module> stock,
                                                   DiagnosticEngine &diagnostics) {
  std::vector<Symbol *> kernels = chooseKernels(*kept, *stock);
  if (kernels.empty() || kept->isDebug())
    return kept;
  keepOnlyReachable(*stock, kernels);

  // Linkage tells the link which of each pair to take: the strong one, or else the first.
  std::vector<std::pair<Symbol *, Linkage>> linkages;
  auto setForLink = [&](Symbol &symbol, Linkage linkage) {
    linkages.emplace_back(&symbol, std::exchange(linkageOf(symbol), linkage));
  };
  llvm::DenseSet<Symbol *> isChosen(kernels.begin(), kernels.end());
  for (Symbol *symbol : stock->symbols()) {
    if (linkageOf(*symbol) == Linkage::Extern)
      continue;
    Symbol *other = isCommon(*symbol) ? kept->lookUp(symbol->name()) : nullptr;
    if (!other) {
      linkageOf(*symbol) = Linkage::Internal;
      continue;
    }
    setForLink(*other, Linkage::Weak);
    setForLink(*symbol, isChosen.contains(symbol) ? Linkage::Visible : Linkage::Weak);
  }

  llvm::StringMap<Variable *> literals;
  for (Variable *variable : kept->variables())
    if (std::string text = textOf(*variable); !text.empty())
      literals.try_emplace(text, variable);

  std::vector<LinkInput> inputs;
  inputs.push_back({std::move(kept)});
  inputs.push_back({std::move(stock)});
  Expected<LinkedModule> linked = linkModules(std::move(inputs), diagnostics);
  if (!linked)
    return linked.takeError();
  for (auto [symbol, linkage] : linkages)
    linkageOf(*symbol) = linkage;
  mergeLiterals(*linked->module, literals);
  return std::move(linked->module);
}

} // namespace ptxopt
