#include "ptxopt/Transforms/Check/Lint/OtherUnits.h"

#include "ptxopt/Analysis/CalleeSets.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/Values.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Support/MangledName.h"
#include "ptxopt/Transforms/Check/Lint/Findings.h"
#include "ptxopt/Transforms/Utils/Describe.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

namespace ptxopt::lint {

/// What a virtual function shares with its overrides: its name, qualifiers and parameters.
static std::string methodName(const Function &function) {
  MangledName name(function.name());
  const NamePart *method = name.root();
  if (method && method->kind == NamePart::Thunk)
    method = method->parts.front();
  if (!method || method->kind != NamePart::Function)
    return function.name().str();
  const NamePart &base = method->baseName();
  std::string text = (base.kind == NamePart::Destructor ? "~" : name.spell(base)) + method->text;
  for (const NamePart *parameter : llvm::drop_begin(method->parts))
    text += ", " + name.spell(*parameter);
  return text;
}

/// PTX has no class hierarchy. An override is a function in the same slot of a vtable that the
/// caller's unit lacks, with the same signature and, if that unit has any target, the same name.
static llvm::SetVector<Function *> findOverrides(const CallSite &call, const CalleeSet &set,
                                                 ArrayRef<Variable *> foreignVtables) {
  llvm::StringSet<> methods;
  for (const CalleeSet::VtableCase &known : set.vtableCases)
    methods.insert(methodName(*known.function));

  llvm::SetVector<Function *> overrides;
  for (Variable *vtable : foreignVtables)
    for (int64_t point : possibleAddressPoints(*vtable)) {
      auto slot =
          loadFromVtable(*vtable, point + set.virtualCall->slotOffset, vtable->elementSize());
      auto *function = slot ? slot->plain<Function>() : nullptr;
      if (function && fitsSignature(*function, *call.signature()) &&
          (set.functions.empty() || methods.contains(methodName(*function))))
        overrides.insert(function);
    }
  return overrides;
}

/// Whether the object lies on the caller's stack, and only the unit's own vtables are stored in it.
static bool isBuiltByCaller(const VirtualCall &call, Function &caller, const Values &values) {
  Instruction *load = values.origin(call.vtablePointer);
  if (!load || !load->is(Opcode::Ld) || !isPlainAccess(*load))
    return false;
  MemoryLocation place = locationOf(*load, values);
  auto *frame = dyn_cast_if_present<Variable>(place.base);
  if (!frame || frame->space != StateSpace::Local)
    return false;
  bool isBuilt = false, isCopied = false;
  caller.forEachInstruction([&](Instruction &store) {
    if (!store.is(Opcode::St) || !isPlainAccess(store))
      return;
    MemoryLocation written = locationOf(store, values);
    if (written.base != frame || !written.mayOverlap(place))
      return;
    size_t index = (place.offset - written.offset) / byteSize(store.mnemonic().type());
    auto value = index < dataOf(store).size() ? values.of(dataOf(store)[index]) : std::nullopt;
    auto *table = value ? dyn_cast_if_present<Variable>(value->base) : nullptr;
    (table && isVtable(*table) ? isBuilt : isCopied) = true;
  });
  return isBuilt && !isCopied;
}

void checkOtherUnits(Module &unit, ArrayRef<Module *> program, Findings &findings) {
  AnalysisManager analyses;
  const auto &graph = analyses.get<CallGraph>(unit);

  std::vector<Variable *> foreignVtables;
  for (Module *other : program)
    llvm::copy_if(other->variables(), std::back_inserter(foreignVtables), [&](Variable *vtable) {
      return isVtable(*vtable) && !unit.lookUp(vtable->name());
    });

  for (Function *function : unit.definedFunctions())
    for (const CallSite &call : graph.callsIn(*function)) {
      if (!call.isIndirect())
        continue;
      CalleeSet set = analyses.get<CalleeSets>(unit).of(call, /*isClosedWorld=*/true);
      if (!set.virtualCall ||
          isBuiltByCaller(*set.virtualCall, *function, analyses.get<Values>(*function)))
        continue;
      llvm::SetVector<Function *> overrides = findOverrides(call, set, foreignVtables);
      if (overrides.empty())
        continue;
      std::vector<Diagnostic> notes;
      for (const Function *override : overrides.getArrayRef().take_front(Findings::mostNotes))
        notes.push_back(note(locateFunction(*override), quotedName(*override) + " is here"));
      findings.add(Check::OtherUnit, unit.locate(call.instruction()),
                   "this virtual call in " + quotedName(*function) + " cannot reach the override " +
                       quotedName(*overrides.front()) + ", which is in another unit",
                   "build both units with -rdc=true, or with -Xptxas -pass=portable-calls",
                   std::move(notes));
    }
}

} // namespace ptxopt::lint
