#include "ptxopt/IR/Clone.h"

#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

namespace {

/// Copies each symbol when it is first met. A function's body is copied at its Definition.
class Cloner {
public:
  Cloner(const Module &from, Module &to) : from_(from), to_(to) {}

  void run() {
    to_.version = from_.version;
    to_.addressSize = from_.addressSize;
    for (StringRef target : from_.targets)
      to_.targets.push_back(to_.save(target));
    // A debug section may name a label or a variable of a function that comes later.
    for (Function *function : from_.functions())
      copyBody(*function);
    for (const Item &item : from_.items)
      to_.items.push_back(copy(item));
    while (!unfinished_.empty())
      finish(*unfinished_.pop_back_val());
    for (Symbol *symbol : from_.symbols())
      if (from_.lookUp(symbol->name()) == symbol)
        to_.bind(*map(symbol));
  }

  /// Within one module. The copies have the old names, and are not yet part of it.
  std::vector<Symbol *> run(ArrayRef<Symbol *> symbols) {
    std::vector<Symbol *> twins;
    for (Symbol *symbol : symbols)
      twins.push_back(&start(*symbol));
    for (Symbol *symbol : symbols)
      if (auto *function = dyn_cast<Function>(symbol))
        copyBody(*function);
    while (!unfinished_.empty())
      finish(*unfinished_.pop_back_val());
    return twins;
  }

private:
  bool isWithinModule() const { return &from_ == &to_; }

  template <class T> T *map(T *symbol) {
    if (!symbol)
      return nullptr;
    if (Symbol *known = symbols_.lookup(symbol))
      return static_cast<T *>(known);
    if (isWithinModule() && from_.lookUp(symbol->name()) == symbol)
      return symbol;
    return static_cast<T *>(&start(*symbol));
  }

  Symbol &start(const Symbol &symbol) {
    Symbol &twin = createLike(symbol);
    note(symbol, twin);
    unfinished_.push_back(&symbol);
    return twin;
  }

  void note(const Symbol &symbol, Symbol &twin) {
    twin.setName(to_.save(symbol.name()));
    if (symbol.isUsedByDebugInfo())
      twin.setUsedByDebugInfo();
    symbols_[&symbol] = &twin;
  }

  /// The result still points into the original, until finish().
  Symbol &createLike(const Symbol &symbol) {
    if (auto *variable = dyn_cast<Variable>(&symbol))
      return to_.create<Variable>(*variable);
    if (auto *special = dyn_cast<SpecialRegister>(&symbol))
      return to_.create<SpecialRegister>(*special);
    if (auto *prototype = dyn_cast<CallPrototype>(&symbol))
      return to_.create<CallPrototype>(*prototype);
    if (auto *list = dyn_cast<TargetList>(&symbol))
      return to_.create<TargetList>(*list);
    if (isa<Function>(symbol))
      return to_.createFunction({});
    // A label of a section, or a block or register of a function that has been erased.
    return to_.create<SectionLabel>();
  }

  void finish(const Symbol &symbol) {
    Symbol *twin = symbols_.lookup(&symbol);
    if (auto *variable = dyn_cast<Variable>(twin)) {
      variable->dimensions = to_.copy(variable->dimensions);
      variable->attributes = copyAll(variable->attributes);
      variable->qualifiers = copyAll(variable->qualifiers);
      variable->initializer = copy(variable->initializer);
      variable->reg = llvm::cast_if_present<Register>(symbols_.lookup(variable->reg));
      variable->range = map(variable->range);
    } else if (auto *prototype = dyn_cast<CallPrototype>(twin)) {
      prototype->signature = copy(prototype->signature);
    } else if (auto *list = dyn_cast<TargetList>(twin)) {
      list->targets = copyAll<Operand>(list->targets);
    } else if (auto *function = dyn_cast<Function>(twin)) {
      const auto &original = cast<Function>(symbol);
      function->sourceOffset = original.sourceOffset;
      function->isKernel = original.isKernel;
      function->isNormalized = original.isNormalized;
      function->walksTree = original.walksTree;
      function->staysShared = original.staysShared;
      function->hierarchies = original.hierarchies;
      function->linkage = original.linkage;
      function->signature = copy(original.signature);
      function->attributes = copyAll(original.attributes);
      function->aliasee = map(original.aliasee);
    }
  }

  /// Each keeps its id, after which it is named if it has no name.
  void createBlocks(const Function &function, Function &twin) {
    std::vector<BasicBlock *> unused(function.blockIdLimit());
    for (BasicBlock *&block : unused)
      block = &twin.createBlock();
    for (const BasicBlock &block : function) {
      BasicBlock &copied = *std::exchange(unused[block.id()], nullptr);
      if (BasicBlock &last = *std::prev(twin.end()); &last != &copied)
        twin.moveBlockAfter(copied, last);
      note(block, copied);
    }
    for (BasicBlock *block : unused)
      if (block)
        twin.eraseBlock(*block);
  }

  void copyBody(Function &function) {
    Function &twin = *map(&function);
    for (Variable *local : function.locals)
      twin.locals.push_back(map(local));
    for (Register *reg : function.registers())
      note(*reg, twin.addRegister({}, *map(&reg->declaration())));
    createBlocks(function, twin);
    for (auto [block, copied] : llvm::zip(function, twin)) {
      copied.setFallthrough(map(block.fallthrough()));
      for (const Instruction &instruction : block) {
        Instruction &statement = to_.clone(instruction);
        for (Operand &operand : statement.operandsAndGuard())
          adopt(operand);
        statement.setOrigin(copy(instruction.loc()), instruction.sourceOffset());
        copied.append(statement);
      }
    }
  }

  /// The operand's elements must be the new module's already.
  void adopt(Operand &operand) {
    operand.forEachLeaf([&](Operand &leaf) {
      if (leaf.symbol())
        leaf.setSymbol(map(leaf.symbol()));
      else if (leaf.is(Operand::Kind::Word))
        leaf = Operand::word(to_.save(leaf.text())).withFlags(leaf.flags());
    });
  }

  template <class T> MutableArrayRef<T> copyAll(ArrayRef<T> elements) {
    MutableArrayRef<T> copies = to_.copy(elements);
    for (T &element : copies)
      element = copy(element);
    return copies;
  }

  Variable *copy(Variable *variable) { return map(variable); }

  Operand copy(Operand operand) {
    operand = to_.clone(operand);
    adopt(operand);
    return operand;
  }

  Directive copy(const Directive &directive) {
    return {to_.save(directive.name), copyAll(directive.operands)};
  }

  Signature copy(const Signature &signature) {
    return {copyAll(signature.results), copyAll(signature.parameters), signature.hasEllipsis,
            copyAll(signature.directives)};
  }

  DataList *copy(const DataList *data) {
    if (!data)
      return nullptr;
    DataList &twin = to_.createDataList() = *data;
    for (Operand &value : twin.symbolicValues())
      value = copy(value);
    return &twin;
  }

  /// The printer tells one `.loc` from the next by its address.
  const DebugLoc *copy(const DebugLoc *loc) {
    if (isWithinModule())
      return loc;
    const DebugLoc *first = nullptr, **link = &first;
    for (; loc && !locs_.contains(loc); loc = loc->inlinedAt) {
      auto &twin = to_.create<DebugLoc>(*loc);
      twin.functionName = map(loc->functionName);
      locs_[loc] = *link = &twin;
      link = &twin.inlinedAt;
    }
    *link = locs_.lookup(loc);
    return first;
  }

  Item copy(const Item &item) {
    switch (item.kind) {
    case Item::Kind::File:
      return Item(to_.create<SourceFile>(item.file->index, to_.save(item.file->quotedPath),
                                         copyAll(item.file->timeAndSize)));
    case Item::Kind::Section:
      return Item(to_.create<Section>(to_.save(item.section->name), copy(item.section->data)));
    case Item::Kind::Directive:
      return Item(to_.create<Directive>(copy(*item.directive)));
    default:
      return {item.kind, *map(item.symbol)};
    }
  }

  const Module &from_;
  Module &to_;
  llvm::DenseMap<const Symbol *, Symbol *> symbols_;
  llvm::DenseMap<const DebugLoc *, const DebugLoc *> locs_;
  SmallVector<const Symbol *> unfinished_;
};

} // namespace

std::unique_ptr<Module> cloneModule(const Module &module) {
  auto twin = std::make_unique<Module>(llvm::MemoryBuffer::getMemBuffer(""));
  twin->texts_ = module.texts_;
  twin->sourceOffsetLimit_ = module.sourceOffsetLimit_;
  Cloner(module, *twin).run();
  return twin;
}

std::vector<Symbol *> cloneSymbols(Module &module, ArrayRef<Symbol *> symbols, StringRef prefix) {
  std::vector<Symbol *> twins = Cloner(module, module).run(symbols);
  for (Symbol *twin : twins) {
    twin->setName(module.uniqueName(prefix + twin->name()));
    auto *function = dyn_cast<Function>(twin);
    (function ? function->linkage : cast<Variable>(twin)->linkage) = Linkage::Internal;
    module.add(*twin);
  }
  return twins;
}

} // namespace ptxopt
