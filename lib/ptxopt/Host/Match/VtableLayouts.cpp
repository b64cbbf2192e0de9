#include "ptxopt/Host/Match/VtableLayouts.h"

#include "ptxopt/Analysis/Values.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/DataList.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/ADT/StringMap.h"

namespace ptxopt {

using Word = HostVtable::Word;

/// A null slot looks like an offset, so only the constructors tell where objects point.
static llvm::DenseMap<Symbol *, std::set<size_t>> findAddressPoints(Module &module) {
  llvm::DenseMap<Symbol *, std::set<size_t>> points;
  auto note = [&](Symbol *symbol, int64_t offset) {
    auto *vtable = dyn_cast_if_present<Variable>(symbol);
    if (vtable && isObjectVtable(*vtable) && offset >= 16 && uint64_t(offset) <= vtable->size())
      points[vtable].insert(offset / 8);
  };
  for (Variable *variable : module.variables())
    Module::forEachReference(*variable, [&](Operand &each) { note(each.symbol(), each.offset()); });
  AnalysisManager analyses;
  for (Function *function : module.definedFunctions())
    function->forEachInstruction([&](Instruction &instruction) {
      if (instruction.is(Opcode::St))
        instruction.operand(1).forEachLeaf([&](Operand &stored) {
          if (auto value = analyses.get<Values>(*function).of(stored))
            note(value->base, value->offset);
        });
    });
  return points;
}

void addDeviceVtables(HostProgram &facts, const EntityKeys &hostKeys, Module &module,
                      const EntityKeys &deviceKeys, StringRef unit) {
  llvm::StringMap<HostSymbol> onHost;
  for (const HostVtable &vtable : facts.vtables)
    onHost[hostKeys.of(vtable.symbol.name)] = vtable.symbol;
  onHost.erase("");

  // A function that the host lacks is listed under the device's name.
  auto indexOf = [&](Function &device) -> size_t {
    auto known = llvm::find_if(facts.functions, [&](const HostFunction &each) {
      return each.device == &device.resolveAlias() || each.symbol.name == device.name();
    });
    if (known != facts.functions.end() && known->key == deviceKeys.of(device.name()))
      return known - facts.functions.begin();
    facts.functions.push_back(
        {{device.name().str(), isLocalToUnit(device.name()) ? unit.str() : ""},
         deviceKeys.of(device.name())});
    return facts.functions.size() - 1;
  };

  llvm::DenseMap<Symbol *, std::set<size_t>> points = findAddressPoints(module);
  for (Variable *variable : module.variables()) {
    std::string key = points.contains(variable) ? deviceKeys.of(variable->name()) : "";
    if (key.empty() || !facts.mayHaveOtherSlots(variable->name()) ||
        (!onHost.contains(key) && isLocalToUnit(variable->name())))
      continue;
    HostVtable vtable{onHost.contains(key) ? onHost[key] : HostSymbol{variable->name().str()}};
    vtable.devicePoints.assign(points[variable].begin(), points[variable].end());
    vtable.words.resize(*variable->size() / 8);
    unsigned size = variable->elementSize();
    if (variable->initializer)
      forEachInitialValue(*variable, [&](uint64_t offset, const Operand &value) {
        Word &word = vtable.words[offset / 8];
        if (auto *function = value.plain<Function>())
          word.function = indexOf(*function);
        else if (value.isLiteral())
          word.number |= size == 8 ? value.bits() : (value.bits() & 0xff) << 8 * (offset % 8);
      });

    auto other = llvm::find_if(
        facts.deviceVtables, [&](const HostVtable &each) { return each.symbol == vtable.symbol; });
    if (other == facts.deviceVtables.end())
      facts.deviceVtables.push_back(std::move(vtable));
    else if (other->words != vtable.words)
      *other = {vtable.symbol};
  }
}

void mergeLayouts(HostProgram &program, const HostProgram &unit,
                  function_ref<size_t(const HostFunction &)> addFunction) {
  llvm::append_range(program.classesThatDiffer, unit.classesThatDiffer);
  llvm::append_range(program.hostMembers, unit.hostMembers);
  llvm::append_range(program.deviceMembers, unit.deviceMembers);
  for (const auto &[owner, members] : unit.hostSlots)
    for (const auto &[member, slots] : members)
      program.hostSlots[owner][member].insert(slots.begin(), slots.end());
  for (const HostVtable &vtable : unit.deviceVtables)
    for (Word &word : program.deviceVtables.emplace_back(vtable).words)
      if (word.function)
        word.function = addFunction(unit.functions[*word.function]);
  for (const HostVtable &vtable : unit.vtables)
    if (unit.mayHaveOtherSlots(vtable.symbol.name))
      program.deviceVtables.push_back({vtable.symbol});
}

/// The index after the last slot that is in use before `limit`.
static size_t endOfSlots(ArrayRef<Word> words, size_t point, size_t limit) {
  while (limit > point && !words[limit - 1].function)
    --limit;
  return limit;
}

namespace {

/// The part of a vtable that serves one base: offsets, then an address point, then slots.
struct Table {
  size_t begin, point, end;
};

} // namespace

static std::vector<Table> splitIntoTables(ArrayRef<Word> words, ArrayRef<size_t> points) {
  std::vector<Table> tables;
  for (auto [index, point] : llvm::enumerate(points))
    tables.push_back(
        {index ? tables.back().end : 0, point,
         endOfSlots(words, point, index + 1 < points.size() ? points[index + 1] : words.size())});
  return tables;
}

/// The function in a slot, or the one that its thunk calls.
static std::string targetOf(const HostFunction &function) {
  MangledName name(function.symbol.name);
  return name.root() && name.root()->kind == NamePart::Thunk ? name.thunkTarget()
                                                             : function.symbol.name;
}

/// A pointer to a member holds the slot of the side that made it. A plain C++ file may make any.
static std::vector<HostVtable::MemberSlot> findMemberSlots(const HostProgram &program,
                                                           ArrayRef<Word> onHost,
                                                           ArrayRef<Word> onDevice,
                                                           size_t devicePoint) {
  auto isNamed = [&](ArrayRef<Word> slots, size_t slot, ArrayRef<std::string> names) {
    if (slot >= slots.size() || !slots[slot].function)
      return false;
    std::string name = plainName(targetOf(program.functions[*slots[slot].function]));
    return llvm::is_contained(names, name.starts_with("operator") ? "operator" : name) ||
           llvm::is_contained(names, name);
  };
  // A virtual thunk's name holds an offset that may differ between the sides.
  auto areSame = [&](const Word &a, const Word &b) {
    return a.function && b.function &&
           (a == b || sourceName(targetOf(program.functions[*a.function])) ==
                          sourceName(targetOf(program.functions[*b.function])));
  };
  std::vector<HostVtable::MemberSlot> slots(std::max(onHost.size(), onDevice.size()));
  for (auto [index, slot] : llvm::enumerate(slots)) {
    for (auto [other, word] : llvm::enumerate(onDevice))
      if (index < onHost.size() && areSame(onHost[index], word))
        slot.word = devicePoint + other;
    if (isNamed(onDevice, index, program.deviceMembers)) {
      slot.isAmbiguous = slot.word && slot.word != devicePoint + index &&
                         isNamed(onHost, index, program.hostMembers);
      slot.word = devicePoint + index;
    }
  }
  return slots;
}

/// Returns whether it could.
static bool adopt(const HostProgram &program, HostVtable &vtable, const HostVtable &device) {
  // The device has nothing in the slot of a host function.
  if (vtable.words.size() == device.words.size() &&
      llvm::all_of(llvm::zip(vtable.words, device.words), [](auto pair) {
        auto &[own, theirs] = pair;
        return own == theirs || (own.function && theirs == Word());
      }))
    return true;

  std::vector<size_t> points = vtable.addressPoints();
  if (points.size() != device.devicePoints.size())
    return false;
  std::vector<Word> words(vtable.words.size());
  std::vector<std::vector<HostVtable::MemberSlot>> memberSlots;
  for (auto [own, theirs] : llvm::zip(splitIntoTables(vtable.words, points),
                                      splitIntoTables(device.words, device.devicePoints))) {
    // Both must be for the base at one place in the object.
    if (vtable.words[own.point - 2] != device.words[theirs.point - 2])
      return false;
    for (size_t index = theirs.begin; index < theirs.end; ++index) {
      // Slots beyond the host's are reached in another way (see SlotDetours.h).
      auto place = ptrdiff_t(own.point + index - theirs.point);
      if (place < ptrdiff_t(own.begin) && device.words[index] != Word())
        return false;
      if (place >= ptrdiff_t(own.begin) && place < ptrdiff_t(own.end))
        words[place] = device.words[index];
    }
    memberSlots.push_back(findMemberSlots(
        program, ArrayRef(vtable.words).slice(own.point, own.end - own.point),
        ArrayRef(device.words).slice(theirs.point, theirs.end - theirs.point), theirs.point));
  }
  vtable.words = std::move(words);
  vtable.memberSlots = std::move(memberSlots);
  vtable.hostPoints = std::move(points);
  vtable.deviceWords = device.words;
  vtable.devicePoints = device.devicePoints;
  return true;
}

std::vector<HostSymbol> adoptDeviceLayouts(HostProgram &program,
                                           const std::set<HostSymbol> &checked) {
  if (program.classesThatDiffer.empty())
    return {};
  std::map<HostSymbol, const HostVtable *> onDevice;
  for (const HostVtable &vtable : program.deviceVtables)
    if (const HostVtable *&known = onDevice[vtable.symbol]; !known || known->words.empty())
      known = &vtable;

  std::vector<HostVtable *> unknown, unchecked;
  std::set<size_t> moved;
  for (HostVtable &vtable : program.vtables) {
    auto device = onDevice.find(vtable.symbol);
    if (vtable.isAbstract || (device == onDevice.end() && checked.contains(vtable.symbol)))
      continue;
    std::vector<Word> hostWords = vtable.words;
    if (device == onDevice.end())
      (program.mayHaveOtherSlots(vtable.symbol.name) ? unknown : unchecked).push_back(&vtable);
    else if (!adopt(program, vtable, *device->second))
      unknown.push_back(&vtable);
    for (auto [before, after] : llvm::zip(hostWords, vtable.words))
      if (before.function && before != after)
        moved.insert(*before.function);
  }
  // No unit has seen a class that a plain C++ file derives from one of those.
  llvm::copy_if(unchecked, std::back_inserter(unknown), [&](const HostVtable *vtable) {
    return llvm::any_of(vtable->words, [&](const Word &word) {
      return word.function && moved.contains(*word.function);
    });
  });

  std::vector<HostSymbol> symbols;
  for (HostVtable *vtable : unknown) {
    symbols.push_back(vtable->symbol);
    vtable->forgetSlots();
  }
  return symbols;
}

} // namespace ptxopt
