// The base class of the generated parser.
//
// ANTLR's own runtime allocates a context for each rule and makes several virtual
// calls for each token, which limits it to a few megabytes a second. This class
// hides the members that generated code uses, so that the same code binds to
// light ones. The grammar is LL(1), so nothing else in the runtime needs them.

#pragma once

#include "ptxopt/Parse/ModuleBuilder.h"

#include "antlr4-runtime.h"

namespace ptxopt::parse {

class ParserBase : public antlr4::Parser {
public:
  explicit ParserBase(antlr4::TokenStream *unused) : Parser(unused) {}

  void start(StringRef text, ModuleBuilder &builder);

protected:
  // For the grammar's actions

  const Token &last() const { return last_; }
  const Token &next() const { return next_; }
  ModuleBuilder &top() { return *builder_; }
  DeclarationBuilder &decls() { return builder_->declarations; }
  BodyBuilder &body() { return builder_->body; }
  OperandBuilder &ops() { return builder_->operands; }

  // For the generated code
  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

  struct Input {
    ParserBase &parser;
    const Input *operator->() const { return this; }
    size_t LA(ssize_t) const { return parser.next_.kind; }
  } _input{*this};

  /// Records where each rule was called from, in place of a context.
  struct Tracker {
    ParserBase &parser;
    template <class Context> Context *createInstance(antlr4::ParserRuleContext *, size_t state) {
      parser.pushRule(state);
      return nullptr;
    }
  } _tracker{*this};

  /// Stops at the first error.
  struct ErrorHandler {
    const ErrorHandler *operator->() const { return this; }
    void sync(ParserBase *) const {}
    void reportMatch(ParserBase *) const {}
    void recoverInline(ParserBase *parser) const { parser->failAtNextToken(); }
    template <class Exception> void reportError(ParserBase *, const Exception &) const {}
    template <class Exception> void recover(ParserBase *, const Exception &) const {}
  } _errHandler;

  static ParseError NoViableAltException(ParserBase *parser) { return parser->syntaxError(); }

  void enterRule(antlr4::ParserRuleContext *, size_t, size_t) final {}
  void exitRule() { callers_.pop_back(); }
  void enterOuterAlt(antlr4::ParserRuleContext *, size_t) final {}
  antlr4::Token *consume() final {
    last_ = next_;
    next_ = scanner_.scan();
    return nullptr;
  }
  antlr4::Token *match(size_t kind) final {
    if (next_.kind != kind)
      failAtNextToken();
    return consume();
  }

  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

private:
  void pushRule(size_t callerState) {
    if (callers_.size() == maxRuleDepth_)
      failTooDeep();
    callers_.push_back(callerState);
  }
  ParseError syntaxError();
  std::string describeExpected();
  [[noreturn]] void failAtNextToken();
  [[noreturn]] void failTooDeep();

  Scanner scanner_{{}};
  Token last_;
  Token next_;
  ModuleBuilder *builder_ = nullptr;
  std::vector<size_t> callers_;
  size_t maxRuleDepth_ = 0;
};

} // namespace ptxopt::parse
