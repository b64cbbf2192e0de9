#include "ptxopt/IR/DeclarationOrder.h"

#include "ptxopt/IR/Module.h"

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
    if (!defined_.insert(&symbol).second)
      return;
    // A variable that moves ahead of a function may name it, and then needs its declaration.
    if (isa<Variable>(symbol))
      known_.insert(&symbol);
    Module::forEachReference(symbol, [&](Operand &operand) {
      if (operand.symbol() != &symbol)
        require(*operand.symbol());
    });
    known_.insert(&symbol);
    ordered_.emplace_back(Item::Kind::Definition, symbol);
  }

  void require(Symbol &symbol) {
    if (auto *function = dyn_cast<Function>(&symbol); function && !known_.contains(function)) {
      if (!function->isDefined())
        return define(*function);
      known_.insert(function);
      ordered_.emplace_back(Item::Kind::Declaration, *function);
    } else if (auto *variable = dyn_cast<Variable>(&symbol); variable && !variable->isLocal) {
      Variable &declared = variable->range ? *variable->range : *variable;
      if (!known_.contains(&declared))
        define(declared);
    }
  }

  std::vector<Item> ordered_;
  llvm::DenseSet<Symbol *> known_;
  llvm::DenseSet<Symbol *> defined_;
};

} // namespace

void orderDeclarations(Module &module) { module.items = Orderer().order(module.items); }

} // namespace ptxopt
