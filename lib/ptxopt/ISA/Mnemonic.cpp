#include "ptxopt/ISA/Mnemonic.h"

#include "ptxopt/ISA/InstructionTable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringMap.h"

#include <memory>
#include <mutex>

namespace ptxopt {

/// The 4 of ".v4".
static std::optional<unsigned> parseVectorWidth(StringRef modifier) {
  unsigned width = 0;
  if (!modifier.consume_front(".v") || modifier.getAsInteger(10, width) || width == 0)
    return std::nullopt;
  return width;
}

static OperandRole parseRole(char letter) {
  switch (letter) {
  case 'd':
    return OperandRole::Def;
  case 'u':
    return OperandRole::Use;
  case 'a':
    return OperandRole::Address;
  case 'l':
    return OperandRole::Label;
  default:
    return OperandRole::UseDef;
  }
}

Mnemonic::Mnemonic(StringRef text) : spelling_(text) {
  StringRef rest = spelling_;
  StringRef name = rest.take_front(rest.find('.'));
  opcode_ = isa_table::parseOpcode(name);
  for (rest = rest.drop_front(name.size()); !rest.empty();) {
    StringRef modifier = rest.take_front(rest.find('.', 1));
    rest = rest.drop_front(modifier.size());
    isDescribed_ &= addModifier(modifier);
  }

  const isa_table::Form &form = isa_table::findForm(opcode_, modifiers_);
  effects_ = form.effects;
  setOperands(form.operands);
  isDescribed_ &= !form.isWorstCase();
  if (!isDescribed_)
    assumeTheWorst();
}

bool Mnemonic::addModifier(StringRef modifier) {
  modifiers_.push_back(modifier);
  if (Type type = parseType(modifier); type != Type::None) {
    types_.push_back(type);
  } else if (std::optional<StateSpace> space = parseStateSpace(modifier)) {
    if (space_ == StateSpace::Generic)
      space_ = *space;
  } else if (std::optional<unsigned> width = parseVectorWidth(modifier)) {
    vectorWidth_ = *width;
  } else if (std::optional<Modifier> known = isa_table::parseModifier(modifier)) {
    known_.set(static_cast<size_t>(*known));
  } else {
    return isa_table::isOtherModifier(modifier);
  }
  return true;
}

void Mnemonic::setOperands(StringRef pattern) {
  bool repeats = pattern.consume_back("*");
  for (char letter : pattern)
    if (letter != '|')
      roles_.push_back(parseRole(letter));
  minOperands_ = std::min(pattern.find('|'), pattern.size());
  if (repeats)
    otherRole_ = roles_.back();
  else
    maxOperands_ = roles_.size();
}

void Mnemonic::assumeTheWorst() {
  effects_ |= isa_table::worstCase().effects;
  // A branch is still a branch, and needs its target.
  if (has(Effect::Terminator))
    return;
  roles_.clear();
  otherRole_ = OperandRole::UseDef;
  usualOperands_ = std::exchange(minOperands_, 0);
  maxOperands_ = ~0U;
}

const Mnemonic &Mnemonic::get(Twine text) {
  static std::mutex mutex;
  // Never destroyed, as other threads may still be at work when the process exits.
  static auto &interned = *new llvm::StringMap<std::unique_ptr<Mnemonic>>;

  llvm::SmallString<64> storage;
  StringRef key = text.toStringRef(storage);
  std::scoped_lock lock(mutex);
  std::unique_ptr<Mnemonic> &entry = interned[key];
  if (!entry)
    entry.reset(new Mnemonic(key));
  return *entry;
}

const Mnemonic &Mnemonic::get(Opcode opcode, ArrayRef<Modifier> modifiers, StateSpace space,
                              ArrayRef<Type> types) {
  llvm::SmallString<64> text(ptxopt::spelling(opcode));
  for (Modifier modifier : modifiers)
    text += ptxopt::spelling(modifier);
  text += ptxopt::spelling(space);
  for (Type type : types)
    text += ptxopt::spelling(type);
  return get(text);
}

const Mnemonic &Mnemonic::marker() {
  static const Mnemonic &marker = get("");
  return marker;
}

bool Mnemonic::hasOnly(ArrayRef<Modifier> allowed) const {
  return llvm::all_of(modifiers_, [&](StringRef modifier) {
    return llvm::any_of(allowed, [&](Modifier one) { return ptxopt::spelling(one) == modifier; }) ||
           parseType(modifier) != Type::None || parseVectorWidth(modifier) ||
           (parseStateSpace(modifier) && !modifier.contains(':'));
  });
}

/// Whether the modifier is written before the state space of `opcode`.
static bool precedesSpace(Opcode opcode, StringRef modifier) {
  using enum Modifier;
  if (opcode != Opcode::Ld && opcode != Opcode::St && opcode != Opcode::Atom &&
      opcode != Opcode::Red && opcode != Opcode::Prefetch)
    return parseType(modifier) == Type::None && !parseVectorWidth(modifier);
  return llvm::is_contained({Async, Bulk, Mmio, Weak, Volatile, Relaxed, Acquire, Release, AcqRel,
                             Cta, Cluster, Gpu, Sys},
                            isa_table::parseModifier(modifier).value_or(Count));
}

const Mnemonic &Mnemonic::withSpace(StateSpace space) const {
  const auto *place = llvm::find_if(modifiers_, parseStateSpace);
  size_t replaced = place == modifiers_.end() ? 0 : place->size();
  if (!replaced)
    place = llvm::find_if_not(modifiers_,
                              [&](StringRef modifier) { return precedesSpace(opcode_, modifier); });
  StringRef text = spelling_;
  size_t offset = place == modifiers_.end() ? text.size() : place->data() - text.data();
  return get(text.take_front(offset) + ptxopt::spelling(space) + text.substr(offset + replaced));
}

} // namespace ptxopt
