#include "ptxopt/IR/Module.h"

#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

std::string SourceFile::path() const {
  std::string path;
  for (StringRef rest = quotedPath.drop_front().drop_back(); !rest.empty();) {
    unsigned byte = 0;
    if (rest.size() >= 4 && rest[0] == '\\' && !rest.substr(1, 3).getAsInteger(8, byte)) {
      path += static_cast<char>(byte);
      rest = rest.drop_front(4);
      continue;
    }
    path += rest[0];
    rest = rest.drop_front(rest.starts_with("\\\\") ? 2 : 1);
  }
  return path;
}

Module::Module(std::unique_ptr<llvm::MemoryBuffer> source)
    : sourceOffsetLimit_(source->getBufferSize() + 1) {
  texts_.emplace_back(0, std::move(source));
}

Module::~Module() = default;

StringRef Module::name() const { return texts_.front().second->getBufferIdentifier(); }

StringRef Module::source() const { return texts_.front().second->getBuffer(); }

std::optional<Architecture> Module::architecture() const {
  for (StringRef target : targets)
    if (auto architecture = Architecture::parse(target))
      return architecture;
  return std::nullopt;
}

template <class T> std::vector<T *> Module::definitions() const {
  std::vector<T *> found;
  for (const Item &item : items)
    if (item.kind == Item::Kind::Definition)
      if (auto *symbol = dyn_cast<T>(item.symbol))
        found.push_back(symbol);
  return found;
}

std::vector<Symbol *> Module::symbols() const { return definitions<Symbol>(); }

std::vector<Function *> Module::functions() const { return definitions<Function>(); }

std::vector<Variable *> Module::variables() const { return definitions<Variable>(); }

std::vector<Function *> Module::definedFunctions() const {
  std::vector<Function *> found = functions();
  llvm::erase_if(found, [](const Function *function) { return !function->isDefined(); });
  return found;
}

StringRef Module::uniqueName(const Twine &base) {
  std::string name = base.str();
  for (size_t suffix = symbols_.size(); lookUp(name); ++suffix)
    name = (base + "$" + Twine(suffix)).str();
  return save(name);
}

StringRef Module::uniqueLocalName() {
  constexpr llvm::StringLiteral prefix = "__ptxopt_local";
  if (!nextLocalNumber_) {
    // Count on from the names that earlier runs left.
    nextLocalNumber_ = 0;
    for (Function *function : functions())
      for (ArrayRef<Variable *> list : {ArrayRef(function->locals), function->signature.results,
                                        function->signature.parameters})
        for (Variable *local : list) {
          StringRef name = local->name();
          uint32_t number = 0;
          if (name.consume_front(prefix) && !name.consumeInteger(10, number))
            nextLocalNumber_ = std::max<uint64_t>(*nextLocalNumber_, uint64_t(number) + 1);
        }
  }
  // The last character lets the name also be the prefix of a range.
  return save(prefix + Twine((*nextLocalNumber_)++) + "_");
}

Function &Module::addFunction(const Twine &name) {
  Function &function = createFunction(save(name));
  add(function);
  return function;
}

Variable &Module::addVariable(const Twine &name) {
  auto &variable = create<Variable>(save(name));
  add(variable);
  return variable;
}

void Module::add(Symbol &symbol) {
  bind(symbol);
  items.emplace_back(Item::Kind::Definition, symbol);
}

void Module::bind(Symbol &symbol) {
  symbols_[symbol.name()] = &symbol;
  StringRef prefix = symbol.name().rtrim("0123456789");
  if (prefix.size() != symbol.name().size())
    numberedPrefixes_.insert(prefix);
}

void Module::rename(Symbol &symbol, StringRef name) {
  if (lookUp(symbol.name()) == &symbol)
    symbols_.erase(symbol.name());
  symbol.setName(save(name));
  bind(symbol);
}

void Module::eraseSymbols(function_ref<bool(Symbol &)> shouldErase) {
  llvm::erase_if(items, [&](const Item &item) {
    if (!item.symbol || !shouldErase(*item.symbol))
      return false;
    if (lookUp(item.symbol->name()) == item.symbol)
      symbols_.erase(item.symbol->name());
    return true;
  });
}

void Module::forEachReference(Symbol &user, function_ref<void(Operand &)> visit) {
  if (auto *variable = dyn_cast<Variable>(&user); variable && variable->initializer)
    for (Operand &value : variable->initializer->symbolicValues())
      value.forEachLeaf([&](Operand &leaf) {
        if (leaf.symbol())
          visit(leaf);
      });

  auto *function = dyn_cast<Function>(&user);
  if (!function)
    return;
  for (Variable *local : function->locals)
    forEachReference(*local, visit);
  for (BasicBlock &block : *function)
    for (Instruction &instruction : block) {
      instruction.forEachSymbol(visit);
      if (instruction.marker() == Marker::Declare)
        forEachReference(*instruction.operand(0).symbol(), visit);
    }
}

Location Module::locate(uint32_t sourceOffset) const {
  const auto &[base, text] = *std::prev(
      llvm::partition_point(texts_, [&](const auto &each) { return each.first <= sourceOffset; }));
  return Location::inText(text->getBufferIdentifier(), text->getBuffer(), sourceOffset - base);
}

std::optional<Location> Module::locate(const SourcePosition &position) const {
  if (position.line)
    for (const Item &item : llvm::reverse(items))
      if (item.kind == Item::Kind::File && item.file->index == position.file)
        return Location{item.file->path(), position.line, position.column};
  return std::nullopt;
}

Location Module::locate(const Instruction &instruction) const {
  const DebugLoc *loc = instruction.loc();
  std::optional<Location> inSource = loc ? locate(loc->position) : std::nullopt;
  return inSource ? *inSource : locate(instruction.sourceOffset());
}

uint32_t Module::adopt(std::unique_ptr<Module> other) {
  uint32_t base = sourceOffsetLimit_;
  sourceOffsetLimit_ += other->sourceOffsetLimit_;
  for (Function *function : other->functions())
    function->module_ = this;
  nextLocalNumber_.reset();
  for (const auto &[offset, text] : other->texts_)
    texts_.emplace_back(base + offset, text);
  adopted_.push_back(std::move(other));
  return base;
}

StringRef Module::save(const Twine &text) {
  llvm::SmallString<128> buffer;
  return text.toStringRef(buffer).copy(allocator_);
}

Operand Module::composite(Operand::Kind kind, ArrayRef<Operand> elements) {
  Operand operand;
  operand.kind_ = kind;
  operand.number_ = static_cast<int32_t>(elements.size());
  operand.elements_ = copy(elements).data();
  operand.depth_ = 1;
  for (const Operand &element : elements)
    operand.depth_ = std::max<unsigned>(operand.depth_, element.depth_ + 1);
  return operand;
}

Operand Module::field(int32_t offset, Type type, Operand value) {
  Operand operand = composite(Operand::Kind::Field, value);
  operand.number_ = offset;
  operand.fieldType_ = type;
  return operand;
}

Operand Module::clone(Operand operand) {
  if (operand.isComposite()) {
    operand.elements_ = copy<Operand>(operand.elements()).data();
    for (Operand &element : operand.elements())
      element = clone(element);
  }
  return operand;
}

Instruction &Module::createInstruction(const Mnemonic &mnemonic, ArrayRef<Operand> operands,
                                       const Operand *guard) {
  assert(operands.size() <= Instruction::maxOperands);
  size_t size = sizeof(Instruction) + sizeof(Operand) * (operands.size() + (guard != nullptr));
  auto *instruction = new (allocator_.Allocate(size, alignof(Instruction)))
      Instruction(mnemonic, operands.size(), guard != nullptr);
  Operand *next = instruction->storage();
  for (const Operand &operand : operands)
    new (next++) Operand(operand);
  if (guard)
    new (next) Operand(*guard);
  return *instruction;
}

Instruction &Module::createMarker(Marker marker, ArrayRef<Operand> operands) {
  Instruction &instruction = createInstruction(Mnemonic::marker(), operands);
  instruction.marker_ = marker;
  return instruction;
}

Instruction &Module::clone(const Instruction &instruction) {
  Instruction &copy =
      createInstruction(instruction.mnemonic(), instruction.operands(), instruction.guard());
  for (Operand &operand : copy.operands())
    operand = clone(operand);
  copy.marker_ = instruction.marker_;
  copy.setOrigin(instruction.loc(), instruction.sourceOffset());
  return copy;
}

} // namespace ptxopt
