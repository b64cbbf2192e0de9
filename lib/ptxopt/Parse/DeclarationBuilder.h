// Builds variables and signatures, as the grammar's actions direct. Whoever asked
// for them then takes them, and decides where they belong.

#pragma once

#include "ptxopt/Parse/OperandBuilder.h"

namespace ptxopt::parse {

/// All of a function but its body.
struct FunctionHead {
  Token name;
  bool isKernel = false;
  Linkage linkage = Linkage::Internal;
  ArrayRef<Directive> attributes;
  Signature signature;
};

class DeclarationBuilder {
public:
  DeclarationBuilder(Module &module, Scopes &scopes, OperandBuilder &operands)
      : module_(module), scopes_(scopes), operands_(operands) {}

  void begin(const Token &first);
  void linkage(const Token &token);

  // Variables
  void qualifier(const Token &token);
  void alignment(const Token &token);
  void attribute();
  void name(const Token &token);
  void range(const Token &count);
  void dimension(const Token &closingBracket);
  void beginInitializer();
  void openList() { variable_->initializer->open(); }
  void closeList() { variable_->initializer->close(); }
  void initialValue();
  void endVariable();

  // Functions and prototypes
  void kernel() { head_.isKernel = true; }
  void endFunctionAttributes();
  void beginParameter(const Token &first);
  void endParameter();
  void ellipsis() { head_.signature.hasEllipsis = true; }
  void signatureName(const Token &token);
  void beginDirective(const Token &token) { directives_.push_back({token.text}); }
  void endDirective() { directives_.back().operands = operands_.take(); }

  /// The variables that this declaration adds, which are in scope already.
  ArrayRef<Variable *> variables() const { return variables_; }
  SmallVector<Directive> takePragmas();
  FunctionHead takeFunctionHead();

private:
  void beginType();
  /// Folds the variable into an earlier declaration of it. Returns false if there is none.
  bool redeclare();

  Module &module_;
  Scopes &scopes_;
  OperandBuilder &operands_;

  /// What the declarators of one statement share.
  Variable type_;
  SmallVector<Directive> attributes_;
  SmallVector<Directive> qualifiers_;
  Variable *variable_ = nullptr;
  SmallVector<uint64_t> dimensions_;
  SmallVector<Variable *> variables_;

  FunctionHead head_;
  SmallVector<Directive> directives_;
};

} // namespace ptxopt::parse
