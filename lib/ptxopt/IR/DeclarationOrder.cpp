#include "ptxopt/IR/DeclarationOrder.h"

#include "ptxopt/IR/Module.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {
namespace {

class Orderer {
public:
  std::vector<Item> order(ArrayRef<Item> items) {
    for (const Item &item : items) {
      if (item.kind == Item::Kind::Definition) {
        define(*item.symbol);
        continue;
      }
      if (item.kind == Item::Kind::Alias)
        for (Function *function :
             {cast<Function>(item.symbol)->aliasee, cast<Function>(item.symbol)})
          require(*function);
      if (item.kind == Item::Kind::Declaration)
        known_.insert(item.symbol);
      ordered_.push_back(item);
    }
    return std::move(ordered_);
  }

private:
  void define(Symbol &symbol) {
    if (!started_.insert(&symbol).second)
      return;
    Module::forEachReference(symbol, [&](Operand &operand) {
      if (operand.symbol() != &symbol)
        require(*operand.symbol());
    });
    known_.insert(&symbol);
    ordered_.emplace_back(Item::Kind::Definition, symbol);
  }

  void declare(Symbol &symbol) {
    known_.insert(&symbol);
    ordered_.emplace_back(Item::Kind::Declaration, symbol);
  }

  void require(Symbol &symbol) {
    if (auto *function = dyn_cast<Function>(&symbol); function && !known_.contains(function))
      return function->isDefined() ? declare(*function) : define(*function);
    auto *variable = dyn_cast<Variable>(&symbol);
    if (!variable || variable->isLocal)
      return;
    Variable &declared = variable->range ? *variable->range : *variable;
    if (known_.contains(&declared))
      return;
    // Only a variable that is not internal can be declared ahead, to break a cycle.
    if (declared.linkage != Linkage::Internal && closesCycle(declared))
      return declare(declared);
    define(declared);
  }

  /// Whether the variable's initializer leads back to one that waits for it.
  bool closesCycle(Variable &variable) const {
    llvm::SmallSetVector<Symbol *, 8> reached;
    reached.insert(&variable);
    for (size_t next = 0; next != reached.size(); ++next)
      Module::forEachReference(*reached[next], [&](Operand &operand) {
        if (isa<Variable>(operand.symbol()) && !known_.contains(operand.symbol()))
          reached.insert(operand.symbol());
      });
    return llvm::any_of(reached, [&](Symbol *symbol) { return started_.contains(symbol); });
  }

  std::vector<Item> ordered_;
  llvm::DenseSet<Symbol *> known_;
  llvm::DenseSet<Symbol *> started_;
};

} // namespace

/// A label hides a module-level symbol only from its own line on. If that symbol has moved ahead,
/// a branch forward would name it instead.
static void renameClashingLabels(Function &function) {
  Module &module = function.module();
  llvm::DenseSet<StringRef> taken;
  for (BasicBlock &block : function) {
    if (!module.lookUp(block.name()))
      continue;
    if (taken.empty())
      function.forEachOwnSymbol([&](Symbol &own) { taken.insert(own.name()); });
    do
      block.setName(module.save(block.name() + "$"));
    while (module.lookUp(block.name()) || !taken.insert(block.name()).second);
  }
}

void orderDeclarations(Module &module) {
  module.items = Orderer().order(module.items);
  for (Function *function : module.definedFunctions())
    renameClashingLabels(*function);
}

} // namespace ptxopt
