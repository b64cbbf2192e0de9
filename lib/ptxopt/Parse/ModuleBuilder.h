// Builds the top level of a module, as the grammar's actions direct.

#pragma once

#include "ptxopt/Parse/BodyBuilder.h"

namespace ptxopt::parse {

class ModuleBuilder {
  Module &module_;
  Scopes scopes_{module_};

public:
  explicit ModuleBuilder(Module &module) : module_(module) {}

  OperandBuilder operands{module_, scopes_};
  DeclarationBuilder declarations{module_, scopes_, operands};
  BodyBuilder body{module_, scopes_, operands, declarations};

  void version(const Token &token);
  void target();
  void addressSize(const Token &token);
  void file();
  void pragma();
  void alias();
  void debugText(const Token &line);
  void addVariables();

  /// Ends the open function, and starts a declaration.
  void beginDeclaration(const Token &first);
  /// A function is open from its head until its body, a semicolon or the next item.
  void openFunction() { isFunctionOpen_ = true; }
  void needOpenFunction(const Token &next) const;
  void closeFunction();
  /// Adds the function that was just read, as one with no body.
  void declareFunction() { addFunction(false); }
  void beginBody();
  void endBody();

  void beginSection(const Token &name);
  void sectionLabel(const Token &name);
  void sectionLine(const Token &type);
  void sectionValue() { section_->append(operands.pop()); }
  void endSection() { operands.inSection = false; }

  void finish();

private:
  void add(Item item);
  void addDirective(StringRef name);
  Function &addFunction(bool hasBody);
  void keepOneDefinitionOfEach();
  void resolveDebugNames();

  bool isFunctionOpen_ = false;
  Function *function_ = nullptr;
  DataList *section_ = nullptr;
  llvm::DenseMap<StringRef, Symbol *> sectionLabels_;
  llvm::DenseSet<uint64_t> fileNumbers_;
};

} // namespace ptxopt::parse
