// Builds operands on a stack, as the grammar's actions direct.

#pragma once

#include "ptxopt/Parse/Scopes.h"

namespace ptxopt::parse {

class OperandBuilder {
public:
  OperandBuilder(Module &module, Scopes &scopes) : module_(module), scopes_(scopes) {}

  // These push an operand.
  void push(Operand operand, const Token &token) {
    stack_.push_back(operand);
    position_ = token.text.begin();
  }
  void word(const Token &token) { push(Operand::word(token.text), token); }
  void sink(const Token &token) { push(Operand(), token); }
  void integer(const Token &token);
  void floatBits(const Token &token);
  void decimalFloat(const Token &token);
  void reference(const Token &token);
  void dottedReference(const Token &token);
  /// A name that is resolved once the whole module is known.
  void debugName(const Token &token);

  // These replace the topmost operands with one.
  void select(const Token &token);
  void index() { combine(Operand::Kind::Index); }
  void byteMask() { combine(Operand::Kind::ByteMask); }
  void assignment();
  void addOffset();
  void needGeneric(const Token &token);
  void generic();
  void unary(size_t op);
  void cast();
  void conditional();

  /// A chain is `a op b op c`, with `a` on the stack already.
  void beginChain() { chains_.push_back(operators_.size()); }
  void binaryOperator(const Token &op);
  void endChain();

  /// Starts a group, which takes all that is pushed until it closes.
  void open() { groups_.push_back(stack_.size()); }
  void closeBrackets();
  void closeVector() { closeGroup(Operand::Kind::Vector); }
  void closeParentheses() { closeGroup(Operand::Kind::List); }
  /// `{a, b}|p`
  void pair() { combine(Operand::Kind::Pair); }

  /// The operands of the statement so far.
  MutableArrayRef<Operand> all() { return stack_; }
  void clear() { stack_.clear(); }
  Operand pop() { return withoutParentheses(stack_.pop_back_val()); }
  /// Moves all the operands into the module's memory.
  MutableArrayRef<Operand> take();
  /// `x` for `(x)`. Only a call's lists keep their parentheses.
  static Operand withoutParentheses(Operand operand) {
    bool isWrapped = operand.is(Operand::Kind::List) && operand.elements().size() == 1;
    return isWrapped ? operand.elements()[0] : operand;
  }

  /// Where the latest operand stands.
  const char *position() const { return position_; }
  /// Whether an UnresolvedName was pushed since the last call.
  bool takeDeferred() { return std::exchange(deferred_, false); }
  /// Fails if the operand holds an UnresolvedName.
  static void needResolved(const Operand &operand);
  [[noreturn]] static void failUndefined(const UnresolvedName &name);

  /// Whether names are debug names.
  bool inSection = false;

private:
  Operand resolve(StringRef name, StringRef fullName);
  Operand composite(Operand::Kind kind, ArrayRef<Operand> elements);
  void combine(Operand::Kind kind);
  void closeGroup(Operand::Kind kind);
  void reduce();
  Operand add(Operand base, Operand offset);

  Module &module_;
  Scopes &scopes_;
  SmallVector<Operand, 16> stack_;
  SmallVector<size_t> groups_;
  SmallVector<Token> operators_;
  SmallVector<size_t> chains_;
  const char *position_ = nullptr;
  bool deferred_ = false;
};

} // namespace ptxopt::parse
