#include "ptxopt/Program/Join/Lending.h"

#include "ptxopt/Analysis/References.h"
#include "ptxopt/IR/Clone.h"
#include "ptxopt/Linker/Link.h"

namespace ptxopt {

static void keepOnly(Module &module, const UnitCode &unit, ArrayRef<Symbol *> code) {
  std::vector<Symbol *> roots;
  roots.reserve(code.size());
  for (Symbol *symbol : code)
    roots.push_back(module.lookUp(unit.unit().newNameOf(symbol->name())));
  keepOnlyReachable(module, roots);
}

Expected<Loans> collectLoans(const Variant &variant) {
  std::map<size_t, llvm::SetVector<Symbol *>> lent;
  for (auto [unit, needs] : llvm::enumerate(variant.needs))
    for (const auto &[owner, code] : needs.code)
      if (owner != unit)
        lent[owner].insert(code.begin(), code.end());

  Loans loans;
  DiagnosticEngine unheard([](const Diagnostic &) {});
  for (const auto &[owner, code] : lent) {
    auto module = variant.units[owner]->load(UnitCode::Build::Kept, unheard);
    if (!module)
      return module.takeError();
    dropDebugSections(**module);
    keepOnly(**module, *variant.units[owner], code.getArrayRef());
    loans[owner] = std::move(*module);
  }
  return loans;
}

std::unique_ptr<Module> borrow(const UnitCode &lender, const Module &loan,
                               ArrayRef<Symbol *> code) {
  std::unique_ptr<Module> module = cloneModule(loan);
  keepOnly(*module, lender, code);
  for (Symbol *symbol : module->symbols())
    if (linkageOf(*symbol) != Linkage::Extern)
      linkageOf(*symbol) = Linkage::Internal;
  return module;
}

std::vector<Variable *> findCommonSharedVariables(const UnitCode &unit, ArrayRef<Symbol *> code) {
  llvm::SetVector<Variable *, std::vector<Variable *>> found;
  for (Symbol *user : code)
    Module::forEachReference(*user, [&](Operand &operand) {
      auto *variable = dyn_cast<Variable>(operand.symbol());
      if (variable && variable->space == StateSpace::Shared && variable->linkage != Linkage::Extern)
        found.insert(variable);
    });
  found.remove_if([&](Variable *variable) { return !isSharedByUnits(*variable, unit.kept()); });
  return found.takeVector();
}

void prepareToMerge(Module &module, ArrayRef<Variable *> common) {
  auto isCommon = [&](const Variable &variable) {
    return variable.space == StateSpace::Shared && llvm::any_of(common, [&](Variable *other) {
             return other->name() == variable.name() && other->size() == variable.size();
           });
  };
  // nvcc moves a variable into the only function that uses it.
  hoistVariables(module, isCommon);
  for (Variable *variable : module.variables())
    if (isCommon(*variable))
      variable->linkage = Linkage::Weak;
}

} // namespace ptxopt
