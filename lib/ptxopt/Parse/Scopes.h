// Resolves names through PTX's nested scopes.

#pragma once

#include "ptxopt/IR/Module.h"
#include "ptxopt/Parse/Scanner.h"

namespace ptxopt::parse {

/// A name that may be defined later: a label, or anything in a debug section.
class UnresolvedName : public SymbolOfKind<Symbol::Kind::Unresolved> {
public:
  UnresolvedName(StringRef name, const char *position, uint32_t scope)
      : SymbolOfKind(name), position(position), scope(scope) {}

  const char *position;
  uint32_t scope;
};

class Scopes {
public:
  explicit Scopes(Module &module) : module_(module) {}

  /// Opens the scope of a function's parameters and body.
  void beginFunction(Function &function);
  void endFunction();
  void open();
  void close();
  /// Zero outside a function.
  size_t depth() const { return open_.size(); }

  /// Declares a symbol in the innermost scope of a function. Fails if it has the name already.
  void declare(Symbol &symbol, const char *position);
  /// The same for a variable, a register or a range of either, also at module level.
  void declareVariable(Variable &variable);

  /// What the name stands for here. Never a label, since a later one may hide it.
  Symbol *lookUp(StringRef name);
  /// `fullName` is `name`, or `name` with a component.
  SpecialRegister *specialRegister(StringRef name, StringRef fullName);
  /// Stands in for a name that lookUp does not know.
  UnresolvedName &defer(StringRef name, const char *position);
  /// The label that the name means, once its function is complete. Null if there is none.
  BasicBlock *findLabel(const UnresolvedName &name) const;

  [[noreturn]] static void failRedefinition(StringRef name, const char *position);

private:
  /// One declaration `prefix<N>`, whose members are made when they are first named.
  struct Range {
    Variable *declaration;
    size_t depth;
    Range *hidden;
    std::vector<Symbol *> lowMembers = {};
    llvm::DenseMap<uint64_t, Symbol *> highMembers{0};
    size_t memberCount = 0;
  };

  /// All that is in scope for the names that differ only in their trailing digits.
  /// It lets most names be resolved with one look-up.
  struct Prefix {
    Range *range = nullptr;
    /// The trailing numbers of the names that were declared one by one, with their depths.
    std::vector<std::pair<uint64_t, size_t>> singles;
  };

  struct Binding {
    Symbol *symbol = nullptr;
    size_t depth = 0;
  };

  struct OpenScope {
    uint32_t id;
    size_t firstUndo;
  };

  /// How to take one declaration out of scope.
  struct Undo {
    StringRef name;
    bool isRange;
    Binding hidden;
  };

  void declareRange(Variable &variable, const char *position);
  Symbol &member(Range &range, StringRef name, uint64_t index);

  Module &module_;
  Function *function_ = nullptr;
  llvm::DenseMap<StringRef, Prefix> prefixes_;
  llvm::DenseMap<StringRef, Binding> bindings_;
  std::deque<Range> ranges_;
  SmallVector<OpenScope> open_;
  std::vector<Undo> undo_;
  /// The enclosing scope of each scope in this function, by id. The first is its own.
  std::vector<uint32_t> parents_;
  llvm::DenseMap<std::pair<uint32_t, StringRef>, BasicBlock *> labels_;
  llvm::DenseMap<StringRef, SpecialRegister *> specialRegisters_;
};

} // namespace ptxopt::parse
