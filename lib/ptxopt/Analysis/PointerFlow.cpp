#include "ptxopt/Analysis/PointerFlow.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/DefUse.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/Values.h"
#include "ptxopt/Analysis/Vtables.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

static Function &functionOf(const Instruction &instruction) {
  return instruction.parent()->parent();
}

/// Visits each mention of a register by an instruction that reads it.
static void forEachRead(Register &reg, const DefUse &defUse,
                        function_ref<void(Instruction &, const Operand &)> visit) {
  for (Instruction *reader : defUse.reads(reg))
    reader->forEachRegister([&](Operand &operand, Register &named, Access access) {
      if (&named == &reg && reads(access))
        visit(*reader, operand);
    });
}

PointerFlow::PointerFlow(Module &module, function_ref<bool(const Variable &)> isHiddenFromHost)
    : module_(module) {
  for (Variable *variable : module.variables()) {
    tables_[variable].isPrivate &= variable->attributes.empty() && isHiddenFromHost(*variable);
    Module::forEachReference(*variable, [&](Operand &operand) {
      if (auto *named = dyn_cast<Variable>(operand.symbol()))
        tables_[named].isPrivate = false;
    });
  }
  for (Function *function : module.definedFunctions()) {
    function->forEachInstruction([&](Instruction &instruction) {
      instruction.forEachSymbol([&](Operand &operand) {
        auto *variable = dyn_cast<Variable>(operand.symbol());
        if (variable && variable->space != StateSpace::Param)
          traceAddress(instruction, operand, *variable);
      });
    });
    analyses_.invalidate(*function, Changed::Everything);
  }
}

void PointerFlow::traceAddress(Instruction &user, const Operand &address,
                               const Variable &variable) {
  if (!tables_[&variable].isPrivate)
    return;
  const auto &defUse = analyses_.get<DefUse>(functionOf(user));
  if (isPlainAccess(user) && &address == &addressOf(user)) {
    accesses_[&user] = &variable;
    for (const Operand &data : dataOf(user)) {
      auto *reg = data.plain<Register>();
      if (user.is(Opcode::St)) {
        std::optional<SymbolicValue> value = analyses_.get<Values>(functionOf(user)).of(data);
        tables_[&variable].isWritten |= !value || !value->isConstant();
      } else if (reg) {
        forEachRead(*reg, defUse, [&](Instruction &reader, const Operand &operand) {
          tables_[&variable].leaks |= !staysInside(reader, operand, /*mayBeStored=*/false);
        });
      }
    }
    return;
  }

  bool derives =
      llvm::is_contained({Opcode::Mov, Opcode::Cvta, Opcode::Add, Opcode::Mad}, user.opcode());
  auto *result = derives ? user.operand(0).plain<Register>() : nullptr;
  if (!result || defUse.definition(*result) != &user || defUse.isInSignature(*result)) {
    tables_[&variable].isPrivate = false;
    return;
  }
  forEachRead(*result, defUse, [&](Instruction &reader, const Operand &operand) {
    traceAddress(reader, operand, variable);
  });
}

const PointerFlow::Table *PointerFlow::privateTable(const Variable *variable) const {
  auto found = tables_.find(variable);
  return found != tables_.end() && found->second.isPrivate ? &found->second : nullptr;
}

bool PointerFlow::staysInside(Instruction &first, const Operand &pointer, bool mayBeStored) {
  const auto &defUse = analyses_.get<DefUse>(functionOf(first));
  llvm::SmallSetVector<Register *, 4> copies;
  bool stays = true;
  auto check = [&](Instruction &user, const Operand &operand) {
    bool isCopy = user.is(Opcode::Mov) || user.is(Opcode::Selp);
    if (auto *copy = isCopy ? user.operand(0).plain<Register>() : nullptr) {
      stays &= !defUse.isInSignature(*copy);
      copies.insert(copy);
    } else if (user.is(Opcode::St)) {
      const Table *table = mayBeStored ? privateTable(accesses_.lookup(&user)) : nullptr;
      stays &= table && !table->leaks;
    } else {
      stays &=
          user.is(Opcode::Setp) || (user.is(Opcode::Call) && &operand == &CallSite::calleeOf(user));
    }
  };
  check(first, pointer);
  for (size_t next = 0; stays && next < copies.size(); ++next)
    forEachRead(*copies[next], defUse, check);
  return stays;
}

std::vector<const CallSite *> PointerFlow::openCallsIn(Function &function) {
  std::vector<const CallSite *> calls;
  for (const CallSite &call : analyses_.get<CallGraph>(module_).callsIn(function)) {
    auto *pointer = call.callee.plain<Register>();
    if (!pointer || !call.signature())
      continue;
    bool isOpen = false;
    forEachSource(*pointer, analyses_.get<DefUse>(function), {Opcode::Mov, Opcode::Selp},
                  [&](Instruction &source) {
                    const Table *table = privateTable(accesses_.lookup(&source));
                    isOpen |= !table || table->isWritten;
                  });
    if (isOpen)
      calls.push_back(&call);
  }
  return calls;
}

std::vector<Function *> PointerFlow::escapingFrom(Symbol &user) {
  std::vector<Function *> escaping;
  if (auto *variable = dyn_cast<Variable>(&user)) {
    const Table *table = privateTable(variable);
    if (!isVtable(*variable) && (!table || table->leaks))
      forEachFunctionAddress(user, [&](Operand &, Function &each) { escaping.push_back(&each); });
    return escaping;
  }

  auto &function = cast<Function>(user);
  function.forEachOwnSymbol([&](Symbol &own) {
    if (isa<Variable>(own))
      llvm::append_range(escaping, escapingFrom(own));
  });
  function.forEachInstruction([&](Instruction &instruction) {
    instruction.forEachSymbol([&](Operand &operand) {
      auto *named = dyn_cast<Function>(operand.symbol());
      if (named && !named->isKernel && !staysInside(instruction, operand, /*mayBeStored=*/true))
        escaping.push_back(&named->resolveAlias());
    });
  });
  return escaping;
}

} // namespace ptxopt
