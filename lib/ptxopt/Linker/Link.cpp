#include "ptxopt/Linker/Link.h"

#include "ptxopt/IR/DeclarationOrder.h"
#include "ptxopt/Linker/LinkSteps.h"

namespace ptxopt {

using link::Replacements;

Linkage &linkageOf(Symbol &symbol) {
  auto *function = dyn_cast<Function>(&symbol);
  return function ? function->linkage : cast<Variable>(symbol).linkage;
}

Linkage linkageOf(const Symbol &symbol) { return linkageOf(const_cast<Symbol &>(symbol)); }

void hoistVariables(Module &module, function_ref<bool(const Variable &)> shouldHoist) {
  for (Function *function : module.definedFunctions()) {
    auto hoist = [&](Symbol *symbol) {
      auto *variable = dyn_cast<Variable>(symbol);
      if (!variable || variable->isRange() || !shouldHoist(*variable))
        return false;
      variable->isLocal = false;
      module.items.emplace_back(Item::Kind::Definition, *variable);
      if (!module.lookUp(variable->name()))
        module.bind(*variable);
      return true;
    };
    llvm::erase_if(function->locals, hoist);
    for (BasicBlock &block : *function)
      for (Instruction &statement : llvm::make_early_inc_range(block))
        if (statement.marker() == Marker::Declare && hoist(statement.operand(0).symbol()))
          statement.erase();
  }
}

static Error checkRanges(const Module &module) {
  for (const Variable *variable : module.variables())
    if (variable->isRange())
      return makeError(module.locate(variable->sourceOffset),
                       "cannot link a range of variables such as '" + variable->name() + "<" +
                           Twine(variable->rangeCount) + ">'; declare them one by one");
  return Error::success();
}

/// `array[i]` counts in elements, so it would move if `array` took another module's type.
static Error checkIndexing(const Module &module, const Replacements &replacements) {
  for (Function *function : module.definedFunctions())
    for (BasicBlock &block : *function)
      for (Instruction &instruction : block)
        for (const Operand &operand : instruction.operands()) {
          if (!operand.is(Operand::Kind::Index))
            continue;
          auto *array = operand.elements().front().plain<Variable>();
          auto *winner = dyn_cast_if_present<Variable>(replacements.lookup(array));
          if (winner && winner->elementSize() != array->elementSize())
            return makeError(module.locate(instruction.sourceOffset()),
                             "'" + array->name() +
                                 "' is indexed here, but has elements of another size elsewhere");
        }
  return Error::success();
}

static void replaceSymbols(Module &module, const Replacements &replacements) {
  module.eraseSymbols([&](Symbol &symbol) { return replacements.contains(&symbol); });
  for (const Item &item : module.items) {
    if (item.kind == Item::Kind::Alias) {
      Function *&aliasee = cast<Function>(item.symbol)->aliasee;
      if (Symbol *winner = replacements.lookup(aliasee))
        aliasee = &cast<Function>(winner)->resolveAlias();
    } else if (item.kind == Item::Kind::Definition) {
      Module::forEachReference(*item.symbol, [&](Operand &operand) {
        if (Symbol *winner = replacements.lookup(operand.symbol()))
          operand.setSymbol(winner);
      });
    }
  }
}

static void shiftSourceOffsets(Symbol &symbol, uint32_t base) {
  if (auto *variable = dyn_cast<Variable>(&symbol))
    variable->sourceOffset += base;
  auto *function = dyn_cast<Function>(&symbol);
  if (!function)
    return;
  function->sourceOffset += base;
  function->forEachOwnSymbol([&](Symbol &own) { shiftSourceOffsets(own, base); });
  for (BasicBlock &block : *function)
    for (Instruction &statement : block)
      statement.setOrigin(statement.loc(), statement.sourceOffset() + base);
}

/// Moves all items to the first module, and leaves no name bound.
static std::unique_ptr<Module> concatenate(MutableArrayRef<LinkInput> inputs) {
  std::unique_ptr<Module> linked = std::move(inputs.front().module);
  std::vector<Item> items = linked->items;
  linked->eraseSymbols([](Symbol &) { return true; });
  for (LinkInput &input : inputs.drop_front()) {
    const Module &module = *input.module;
    uint32_t base = linked->adopt(std::move(input.module));
    for (Symbol *symbol : module.symbols())
      shiftSourceOffsets(*symbol, base);
    llvm::append_range(items, module.items);
  }
  linked->items = std::move(items);
  return linked;
}

/// Binds each symbol, under a new name if another has a better claim to its own.
static void bindNames(Module &module) {
  std::vector<Symbol *> symbols = module.symbols();
  // A new name must not be one that something inside a function would hide.
  llvm::DenseSet<StringRef> inner;
  for (Function *function : module.functions())
    function->forEachOwnSymbol([&](Symbol &own) {
      if (own.name().contains('$'))
        inner.insert(own.name().rtrim("0123456789"));
    });
  std::ranges::stable_sort(symbols, {}, [](const Symbol *symbol) {
    return std::pair(linkageOf(*symbol) == Linkage::Internal, !link::isUndefined(*symbol));
  });

  std::vector<Symbol *> clashing;
  for (Symbol *symbol : symbols) {
    if (module.lookUp(symbol->name()))
      clashing.push_back(symbol);
    else
      module.bind(*symbol);
  }
  llvm::DenseMap<StringRef, unsigned> copies;
  for (Symbol *symbol : clashing) {
    std::string stem = (symbol->name() + "$").str(), name;
    while (inner.contains(stem))
      stem += '$';
    do
      name = stem + std::to_string(++copies[symbol->name()]);
    while (module.lookUp(name));
    module.rename(*symbol, name);
  }
}

Expected<LinkedModule> linkModules(std::vector<LinkInput> inputs, DiagnosticEngine &diagnostics) {
  assert(!inputs.empty());
  LinkedModule result;
  result.renames.resize(inputs.size());
  if (inputs.size() == 1) {
    result.module = std::move(inputs.front().module);
    return result;
  }

  Module &first = *inputs.front().module;
  bool keepsDebugInfo =
      first.isDebug() && llvm::none_of(llvm::drop_begin(inputs), [](const LinkInput &input) {
        return link::hasDebugInfo(*input.module);
      });
  if (Error error = link::mergeHeaders(inputs))
    return error;
  if (keepsDebugInfo)
    first.targets.emplace_back("debug");
  for (LinkInput &input : inputs) {
    if (Error error = checkRanges(*input.module))
      return error;
    // They can only be resolved at the top level.
    hoistVariables(*input.module,
                   [](const Variable &variable) { return variable.linkage == Linkage::Extern; });
  }
  Expected<Replacements> replacements = link::resolveSymbols(inputs);
  if (!replacements)
    return replacements.takeError();

  std::vector<std::vector<std::pair<StringRef, Symbol *>>> oldNames(inputs.size());
  for (auto [input, names] : llvm::zip(inputs, oldNames)) {
    if (Error error = checkIndexing(*input.module, *replacements))
      return error;
    for (Symbol *symbol : input.module->symbols()) {
      Symbol *winner = replacements->lookup(symbol);
      names.emplace_back(symbol->name(), winner ? winner : symbol);
    }
    replaceSymbols(*input.module, *replacements);
  }

  std::vector<Item> debugInfo;
  if (!keepsDebugInfo)
    debugInfo = link::mergeDebugInfo(inputs, diagnostics);
  result.module = concatenate(inputs);
  llvm::append_range(result.module->items, debugInfo);
  bindNames(*result.module);
  orderDeclarations(*result.module);

  for (auto [names, renames] : llvm::zip(oldNames, result.renames))
    for (auto [name, symbol] : names)
      if (symbol->name() != name)
        renames[name] = symbol->name();
  return result;
}

} // namespace ptxopt
