#include "ptxopt/Transforms/Devirt/Recursion/ArgumentSlots.h"

#include "ptxopt/Analysis/Memory.h"

namespace ptxopt {

void ArgumentSlots::add(Function &member, Function &body) {
  // A body reads the parts that it needs one by one, and does nothing else with their mailboxes but
  // to fill them for its own calls.
  body.forEachInstruction([&](Instruction &load) {
    if (!load.is(Opcode::Ld) || !mailboxes_.isParameterOf(member, addressOf(load).symbol()))
      return;
    assert(isPlainAccess(load) && dataOf(load).size() == 1);
    Type type = load.mnemonic().type();
    auto slot = llvm::find_if(slots_, [&](const Slot &each) {
      auto field = each.fields.find(&body);
      return each.type == type && (field == each.fields.end() || field->second == addressOf(load));
    });
    if (slot == slots_.end())
      slot = slots_.insert(slot, {type, &mailboxes_.createMailbox(byteSize(type))});
    slot->fields[&body] = addressOf(load);
  });
}

static void copy(Builder &builder, Type type, Operand from, Operand to) {
  Register *value = builder.function().createRegister(bitsType(std::max(bitWidth(type), 16U)));
  builder.create(Mnemonic::get(Opcode::Ld, {}, StateSpace::Local, type), {value, from});
  builder.store(StateSpace::Local, type, to, value);
}

void ArgumentSlots::pass(Builder &builder, const Function &body) const {
  clear(builder);
  for (const Slot &slot : slots_)
    if (auto field = slot.fields.find(&body); field != slot.fields.end())
      copy(builder, slot.type, field->second, Operand::address(slot.variable));
}

void ArgumentSlots::receive(Builder &builder, const Function &body) const {
  for (const Slot &slot : slots_)
    if (auto field = slot.fields.find(&body); field != slot.fields.end())
      copy(builder, slot.type, Operand::address(slot.variable), field->second);
}

void ArgumentSlots::clear(Builder &builder) const {
  for (const Slot &slot : slots_)
    builder.store(StateSpace::Local, slot.type, Operand::address(slot.variable),
                  Operand::integer(0));
}

} // namespace ptxopt
