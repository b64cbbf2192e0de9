// Builds a function's blocks and statements, as the grammar's actions direct.

#pragma once

#include "ptxopt/Parse/DeclarationBuilder.h"

#include "llvm/ADT/SmallString.h"

namespace ptxopt::parse {

class BodyBuilder {
public:
  BodyBuilder(Module &module, Scopes &scopes, OperandBuilder &operands,
              DeclarationBuilder &declarations)
      : module_(module), scopes_(scopes), operands_(operands), declarations_(declarations) {}

  void beginFunction(Function &function);
  void endFunction();

  /// Notes the first word of a statement: a label, an opcode or `.loc`.
  void begin(const Token &token) { first_ = token; }

  void guard() { guard_ = operands_.pop(); }
  void modifier(const Token &token);
  void endMnemonic();
  void endInstruction();

  void label();
  void prototype();
  void callTargets();
  void branchTarget(const Token &name);
  void branchTargetRange(const Token &count);
  void branchTargets();

  void openScope(const Token &brace);
  void closeScope(const Token &brace);
  void addVariables();
  void pragma(const Token &end);
  void debugText(const Token &line);
  void target(const Token &end);
  void keyword(const Token &token, StringRef expected);
  void loc();

  /// The locations whose function names are yet to be resolved.
  ArrayRef<DebugLoc *> inlinedLocs() const { return inlinedLocs_; }

private:
  void append(Instruction &statement, const char *position);
  void appendMarker(Marker marker, ArrayRef<Operand> operands, const char *position);
  void startBlock(StringRef name);
  void flushLoc();
  TargetList &declareTargetList();
  void resolveLabels(Instruction &statement);
  SourcePosition position(ArrayRef<Operand> numbers) const;

  Module &module_;
  Scopes &scopes_;
  OperandBuilder &operands_;
  DeclarationBuilder &declarations_;

  Function *function_ = nullptr;
  BasicBlock *block_ = nullptr;
  /// Whether the block has its terminator, and whether control can then go on.
  bool isBlockClosed_ = false;
  bool fallsThrough_ = true;
  /// Whether only declarations have been seen.
  bool isAtStart_ = true;
  std::vector<Instruction *> withDeferredNames_;
  uint64_t expandedTargets_ = 0;

  Token first_;
  std::optional<Operand> guard_;
  llvm::SmallString<64> spacedMnemonic_;
  const Mnemonic *mnemonic_ = nullptr;
  /// Spares Mnemonic::get its lock.
  llvm::DenseMap<StringRef, const Mnemonic *> mnemonics_;

  const DebugLoc *loc_ = nullptr;
  /// The `.loc` that no instruction has taken yet.
  const char *unusedLoc_ = nullptr;
  llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint64_t>, const DebugLoc *> latestLocAt_;
  std::vector<DebugLoc *> inlinedLocs_;
};

} // namespace ptxopt::parse
