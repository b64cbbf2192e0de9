#include "ptxopt/Parse/Scopes.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt::parse {
namespace {

/// `%r12` as "%r" and 12.
struct NumberedName {
  StringRef prefix;
  /// Above any range's size if the name has no number, or too long a one.
  uint64_t number = ~uint64_t(0);

  explicit NumberedName(StringRef name) {
    size_t length = name.size();
    while (length && llvm::isDigit(name[length - 1]))
      --length;
    prefix = name.take_front(length);
    if (length == name.size() || name.size() - length > 18)
      return;
    number = 0;
    for (char digit : name.drop_front(length))
      number = number * 10 + (digit - '0');
  }
};

} // namespace

void Scopes::failRedefinition(StringRef name, const char *position) {
  fail(position, "redefinition of '" + name + "'");
}

void Scopes::beginFunction(Function &function) {
  function_ = &function;
  open();
}

void Scopes::endFunction() {
  close();
  parents_.clear();
  labels_.clear();
  function_ = nullptr;
}

void Scopes::open() {
  parents_.push_back(open_.empty() ? 0 : open_.back().id);
  open_.push_back({static_cast<uint32_t>(parents_.size() - 1), undo_.size()});
}

void Scopes::close() {
  for (size_t first = open_.pop_back_val().firstUndo; undo_.size() != first; undo_.pop_back()) {
    const Undo &undo = undo_.back();
    if (undo.isRange) {
      prefixes_[undo.name].range = ranges_.back().hidden;
      ranges_.pop_back();
      continue;
    }
    prefixes_[NumberedName(undo.name).prefix].singles.pop_back();
    if (undo.hidden.symbol)
      bindings_[undo.name] = undo.hidden;
    else
      bindings_.erase(undo.name);
  }
}

void Scopes::declare(Symbol &symbol, const char *position) {
  StringRef name = symbol.name();
  NumberedName parts(name);
  Prefix &prefix = prefixes_[parts.prefix];
  Binding &binding = bindings_[name];
  bool isInRange = prefix.range && prefix.range->depth == depth() &&
                   parts.number < prefix.range->declaration->rangeCount;
  auto *block = dyn_cast<BasicBlock>(&symbol);
  if (block && !labels_.try_emplace({open_.back().id, name}, block).second)
    failRedefinition(name, position);
  // ptxas lets a label be named like a member of a range, which then hides it.
  if (block && isInRange)
    return;
  if (isInRange || (binding.symbol && binding.depth == depth()))
    failRedefinition(name, position);

  undo_.push_back({name, false, binding});
  binding = {&symbol, depth()};
  prefix.singles.emplace_back(parts.number, depth());
}

void Scopes::declareRange(Variable &variable, const char *position) {
  Prefix &prefix = prefixes_[variable.name()];
  if (prefix.range && prefix.range->depth == depth())
    failRedefinition(variable.name(), position);
  for (auto [number, declaredAt] : llvm::reverse(prefix.singles)) {
    if (declaredAt != depth())
      break;
    if (number < variable.rangeCount)
      failRedefinition((variable.name() + Twine(number)).str(), position);
  }
  prefix.range = &ranges_.emplace_back(Range{&variable, depth(), prefix.range});
  undo_.push_back({variable.name(), true, {}});
}

void Scopes::declareVariable(Variable &variable) {
  const char *position = module_.source().begin() + variable.sourceOffset;
  variable.isLocal = function_ != nullptr;
  if (variable.isRange())
    return declareRange(variable, position);
  if (!function_)
    return module_.bind(variable);
  if (variable.space == StateSpace::Reg)
    variable.reg = &function_->addRegister(variable.name(), variable);
  if (variable.name() != "_")
    declare(variable.reg ? static_cast<Symbol &>(*variable.reg) : variable, position);
}

Symbol &Scopes::member(Range &range, StringRef name, uint64_t index) {
  // The table grows with the members that are used, not with the size that is declared.
  constexpr size_t slack = 1024;
  bool isHigh = !range.highMembers.empty() && range.highMembers.contains(index);
  if (!isHigh && index >= range.lowMembers.size() && index < 16 * range.memberCount + slack)
    range.lowMembers.resize(std::min<uint64_t>(2 * index + 16, range.declaration->rangeCount));
  Symbol *&slot = !isHigh && index < range.lowMembers.size() ? range.lowMembers[index]
                                                             : range.highMembers[index];
  if (slot)
    return *slot;

  ++range.memberCount;
  Variable &declaration = *range.declaration;
  if (name[declaration.name().size()] == '0' && name.size() > declaration.name().size() + 1)
    name = module_.save(declaration.name() + Twine(index));
  if (declaration.space == StateSpace::Reg && declaration.isLocal)
    return *(slot = &function_->addRegister(name, declaration));

  auto &variable = module_.create<Variable>(declaration);
  variable.setName(name);
  variable.rangeCount = Variable::notARange;
  variable.range = &declaration;
  if (!variable.isLocal)
    module_.bind(variable);
  return *(slot = &variable);
}

Symbol *Scopes::lookUp(StringRef name) {
  NumberedName parts(name);
  auto prefix = prefixes_.find(parts.prefix);
  if (prefix == prefixes_.end())
    return module_.lookUp(name);

  Range *range = prefix->second.range;
  while (range && parts.number >= range->declaration->rangeCount)
    range = range->hidden;
  Binding binding = prefix->second.singles.empty() ? Binding() : bindings_.lookup(name);
  if (range && (!binding.symbol || binding.depth < range->depth))
    return &member(*range, name, parts.number);
  if (!binding.symbol)
    return module_.lookUp(name);
  return isa<BasicBlock>(binding.symbol) ? nullptr : binding.symbol;
}

SpecialRegister *Scopes::specialRegister(StringRef name, StringRef fullName) {
  if (SpecialRegister *known = specialRegisters_.lookup(fullName))
    return known;
  auto info = lookUpSpecialRegister(name);
  if (!info)
    return nullptr;
  fullName = module_.save(fullName);
  return specialRegisters_[fullName] = &module_.create<SpecialRegister>(fullName, *info);
}

UnresolvedName &Scopes::defer(StringRef name, const char *position) {
  return module_.create<UnresolvedName>(name, position, open_.empty() ? 0 : open_.back().id);
}

BasicBlock *Scopes::findLabel(const UnresolvedName &name) const {
  for (uint32_t scope = name.scope;; scope = parents_[scope]) {
    BasicBlock *label = labels_.lookup({scope, name.name()});
    if (label || scope == 0)
      return label;
  }
}

} // namespace ptxopt::parse
