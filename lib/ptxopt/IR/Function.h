// Functions and their control-flow graphs.

#pragma once

#include "ptxopt/IR/Instruction.h"

#include "llvm/ADT/simple_ilist.h"

#include <vector>

namespace ptxopt {

class Function;
class Module;

/// Statements that run in order. Only the last can be a terminator. The block
/// is its own label; one with no name gets a label when it is printed.
class BasicBlock : public SymbolOfKind<Symbol::Kind::BasicBlock>,
                   public llvm::ilist_node<BasicBlock> {
public:
  using iterator = llvm::simple_ilist<Instruction>::iterator;

  BasicBlock(StringRef name, uint32_t id, Function &parent)
      : SymbolOfKind(name), id_(id), parent_(&parent) {}

  Function &parent() const { return *parent_; }
  /// Unique in the function, and below Function::blockIdLimit().
  uint32_t id() const { return id_; }

  iterator begin() { return instructions_.begin(); }
  iterator end() { return instructions_.end(); }
  auto begin() const { return instructions_.begin(); }
  auto end() const { return instructions_.end(); }
  bool empty() const { return instructions_.empty(); }

  void insert(iterator before, Instruction &instruction) {
    instruction.parent_ = this;
    instructions_.insert(before, instruction);
  }
  void append(Instruction &instruction) { insert(end(), instruction); }
  /// Moves the statements from `first` on to the end of `other`.
  void moveTail(iterator first, BasicBlock &other);
  /// Moves the statements from `first` on to a new block, into which this one falls.
  BasicBlock &split(iterator first);

  /// The last statement, if it is a terminator.
  Instruction *terminator() const;
  /// Where control goes if no terminator takes it elsewhere. This need not be the
  /// next block. Null after an unguarded terminator and at the function's end.
  BasicBlock *fallthrough() const { return fallthrough_; }
  void setFallthrough(BasicBlock *block) { fallthrough_ = block; }

  /// The terminator's targets in order and then the fallthrough, with repeats.
  SmallVector<BasicBlock *, 2> successors() const;
  /// Points each edge at the block that `replacement` gives for its present target.
  void redirectEdges(function_ref<BasicBlock *(BasicBlock *)> replacement);

private:
  friend class Instruction;

  uint32_t id_;
  Function *parent_;
  BasicBlock *fallthrough_ = nullptr;
  llvm::simple_ilist<Instruction> instructions_;
};

/// A kernel or a device function. All its declarations share this one object.
class Function : public SymbolOfKind<Symbol::Kind::Function> {
public:
  Function(StringRef name, Module &module) : SymbolOfKind(name), module_(&module) {}

  uint32_t sourceOffset = 0;
  bool isKernel = false;
  /// Whether normalize() has run: there are then no inner scopes, and calls are folded.
  bool isNormalized = false;
  /// The most stack for one level, among the recursions that have become loops in it.
  uint32_t loopFrameBytes = 0;
  /// Whether it is the dispatcher of a tree whose first levels are to be unrolled.
  bool walksTree = false;
  /// Of a dispatcher: whether its copies would overflow the instruction cache.
  bool staysShared = false;
  /// That of the class which it is a member of.
  HierarchySet hierarchies = anyHierarchy;
  Linkage linkage = Linkage::Internal;
  Signature signature;
  /// The content of `.attribute(...)`.
  ArrayRef<Directive> attributes;
  /// The function that `.alias` makes this one another name for.
  Function *aliasee = nullptr;
  /// The declarations that open the body.
  std::vector<Variable *> locals;

  Module &module() const { return *module_; }
  bool isDefined() const { return !blocks_.empty(); }
  /// The function whose body runs when this one is called.
  Function &resolveAlias() { return aliasee ? *aliasee : *this; }

  /// The blocks in the order in which they are printed. The first is the entry.
  auto begin() { return blocks_.begin(); }
  auto end() { return blocks_.end(); }
  auto begin() const { return blocks_.begin(); }
  auto end() const { return blocks_.end(); }
  BasicBlock &entry() { return blocks_.front(); }
  uint32_t blockIdLimit() const { return blockIdLimit_; }

  /// Adds an empty block after `after`, or else at the end.
  BasicBlock &createBlock(BasicBlock *after = nullptr, StringRef name = {});
  /// Unlinks a block to which no edge leads.
  void eraseBlock(BasicBlock &block) { blocks_.remove(block); }
  void moveBlockAfter(BasicBlock &block, BasicBlock &after);

  /// Visits the instructions, but no markers. `visit` may erase the one it is given.
  void forEachInstruction(function_ref<void(Instruction &)> visit);
  /// Visits the results, the parameters, the blocks, and all that any scope of the body declares.
  void forEachOwnSymbol(function_ref<void(Symbol &)> visit);

  /// Every register that has been named, by id. Members of `%r<N>` exist only once used.
  ArrayRef<Register *> registers() const { return registers_; }
  /// Makes the object for a register that `declaration` already declares.
  Register &addRegister(StringRef name, Variable &declaration);
  /// Declares a register under a new name.
  Register *createRegister(Type type, unsigned vectorWidth = 1);
  Register *createRegisterLike(const Register &model);
  /// Declares a copy of `model` under a new name.
  Variable &createLocalLike(const Variable &model);

private:
  friend class Module;

  Module *module_;
  llvm::simple_ilist<BasicBlock> blocks_;
  uint32_t blockIdLimit_ = 0;
  std::vector<Register *> registers_;
  /// The ranges that createRegister draws on.
  SmallVector<Variable *, 0> freshRanges_;
};

} // namespace ptxopt
