#include "ptxopt/Transforms/Portable/SlotDetours.h"

#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Analysis/Values.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/CallSite.h"
#include "ptxopt/Support/MangledName.h"
#include "ptxopt/Transforms/Portable/HostTargets.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Normalize.h"

#include "llvm/ADT/MapVector.h"

#include <set>

namespace ptxopt {
namespace {

/// Analyses expect these before the slots of a vtable.
constexpr size_t headerWords = 2;

/// A table of pairs of vtable pointers, which is made when a call first needs it.
struct Detours {
  using Maker = std::function<Operand()>;
  std::vector<std::pair<Operand, Maker>> rows;
  Variable *table = nullptr;
};

Operand pointerTo(Variable &table, size_t word) {
  return Operand(&table, int32_t(8 * word)).withFlags(Operand::Generic);
}

/// The link tells symbols of one name apart by what follows a `$`.
StringRef withoutSuffix(StringRef name) { return name.split('$').first; }

/// The plain name of the function in a slot, or of the one that its thunk calls.
std::string memberName(const Operand &word) {
  if (!word.plain<Function>())
    return {};
  StringRef symbol = withoutSuffix(word.symbol()->name());
  MangledName name(symbol);
  return plainName(name.root() && name.root()->kind == NamePart::Thunk ? name.thunkTarget()
                                                                       : symbol.str());
}

class DetourBuilder {
public:
  DetourBuilder(Module &module, HostProgram &host) : module_(module), host_(host) {}

  void run() {
    for (Variable *variable : module_.variables())
      if (!host_.hostSlots.empty() && isVtable(*variable) && variable->elementSize() == 8 &&
          host_.mayHaveOtherSlots(withoutSuffix(variable->name())))
        for (int64_t point : possibleAddressPoints(*variable))
          planByNames(*variable, point / 8);
    for (auto [index, vtable] : llvm::enumerate(host_.vtables))
      if (findTwin(module_, index) && !vtable.deviceWords.empty())
        plan(vtable);
    if (!forMembers_.rows.empty())
      for (Function *function : module_.definedFunctions())
        insertInto(*function);
  }

private:
  StringRef newName() { return module_.uniqueName(twinVtablePrefix + "whole"); }

  Variable &wholeTableOf(const HostVtable &vtable) {
    Variable *&whole = wholeTables_[&vtable];
    if (!whole)
      whole = &addVtableCopy(module_, host_, newName(), vtable.deviceWords);
    return *whole;
  }

  /// An ambiguous slot keeps the meaning that it has under nvcc, where that has one.
  Operand addMemberTable(const Variable &vtable, ArrayRef<HostVtable::MemberSlot> slots,
                         bool isForHostObject) {
    std::vector<Operand> words = vtableWords(vtable), table(headerWords, Operand::integer(0));
    for (const HostVtable::MemberSlot &slot : slots)
      table.push_back(slot.word && !(slot.isAmbiguous && isForHostObject) ? words[*slot.word]
                                                                          : Operand::integer(0));
    return pointerTo(addTable(module_, newName(), StateSpace::Global, table), headerWords);
  }

  /// For a vtable of the device's, of which the host may have no version.
  void planByNames(Variable &vtable, size_t point) {
    std::vector<Operand> words = vtableWords(vtable);
    // The table for the next base starts with an offset.
    ArrayRef<Operand> own = ArrayRef(words).drop_front(point).take_until(
        [](const Operand &word) { return word.isLiteral() && word.bits(); });
    std::vector<std::string> names(own.size());
    llvm::transform(own, names.begin(), memberName);

    // For each of the host's slots, the device's that it may mean.
    std::map<size_t, std::set<size_t>> meanings;
    for (const auto &[owner, members] : host_.hostSlots) {
      if (!host_.mayDerive(withoutSuffix(vtable.name()), owner))
        continue;
      for (auto [index, name] : llvm::enumerate(names))
        if (auto hostSlots = members.find(name); hostSlots != members.end())
          for (size_t slot : hostSlots->second)
            meanings[slot].insert(index);
    }
    // A slot to which the device makes pointers keeps the meaning that it has under nvcc.
    std::erase_if(meanings, [&](const auto &entry) {
      return entry.second == std::set{entry.first} ||
             (entry.first < names.size() &&
              llvm::is_contained(host_.deviceMembers, names[entry.first]));
    });
    if (meanings.empty())
      return;

    std::vector<HostVtable::MemberSlot> slots(std::max(own.size(), meanings.rbegin()->first + 1));
    for (size_t index = 0; index < own.size(); ++index)
      slots[index].word = point + index;
    // One that may mean two functions stops the call.
    for (const auto &[slot, meant] : meanings)
      slots[slot].word = meant.size() == 1 ? std::optional(point + *meant.begin()) : std::nullopt;
    forMembers_.rows.emplace_back(pointerTo(vtable, point), [this, &vtable, slots] {
      return addMemberTable(vtable, slots, /*isForHostObject=*/false);
    });
  }

  void plan(const HostVtable &vtable) {
    std::vector<Variable *> ofDevice = module_.variables();
    llvm::erase_if(ofDevice, [&, name = className(vtable.symbol.name)](Variable *each) {
      return !isVtable(*each) || each->elementSize() != 8 ||
             each->size() != 8 * vtable.deviceWords.size() || className(each->name()) != name;
    });

    for (size_t index = 0; index < vtable.hostPoints.size(); ++index) {
      size_t own = vtable.hostPoints[index], theirs = vtable.devicePoints[index];
      ArrayRef<HostVtable::MemberSlot> slots = vtable.memberSlots[index];
      Operand onHost = Operand::integer(host_.addressOf(vtable.symbol, int64_t(8 * own)));
      forMembers_.rows.emplace_back(onHost, [&, this, slots] {
        return addMemberTable(wholeTableOf(vtable), slots, /*isForHostObject=*/true);
      });
      // The host's pointer to a member may also meet an object that the device built.
      for (Variable *each : ofDevice)
        forMembers_.rows.emplace_back(pointerTo(*each, theirs), [this, each, slots] {
          return addMemberTable(*each, slots, /*isForHostObject=*/false);
        });

      bool overflows = false;
      for (auto [slot, word] : llvm::enumerate(
               ArrayRef(vtable.deviceWords).drop_front(theirs).take_front(slots.size())))
        if (word.function &&
            (own + slot >= vtable.words.size() || vtable.words[own + slot] != word)) {
          offsetsPastTheEnd_.insert(int64_t(8 * slot));
          overflows = true;
        }
      if (overflows)
        pastTheEnd_.rows.emplace_back(
            onHost, [&, this, theirs] { return pointerTo(wholeTableOf(vtable), theirs); });
    }
  }

  Variable &tableOf(Detours &detours) {
    if (detours.table)
      return *detours.table;
    SmallVector<Operand> words;
    for (const auto &[from, makeTarget] : detours.rows)
      words.append({from, makeTarget()});
    words.append(2, Operand::integer(0));
    detours.table =
        &addTable(module_, module_.uniqueName("__ptxopt_detours"), StateSpace::Global, words);
    // So that no assembler takes a placeholder for the value.
    detours.table->linkage = Linkage::Visible;
    return *detours.table;
  }

  /// Computes `value` just before `user`, from the detour of its base if there is one.
  Register *exchange(Instruction &user, const SymbolicValue &value, Detours &detours) {
    BasicBlock &head = *user.parent();
    Function &function = head.parent();
    BasicBlock &rest = head.split(user.getIterator());
    Builder start(head, &user), loop(function.createBlock(), &user),
        next(function.createBlock(), &user), found(function.createBlock(), &user);
    Register *chosen = start.compute(Opcode::Mov, Type::U64, Operand(value.base));
    Register *row = start.compute(Opcode::Mov, Type::U64, Operand(&tableOf(detours)));
    head.setFallthrough(&loop.block());

    Register *from = loop.load(StateSpace::Global, Type::U64, Operand::address(row));
    loop.create(Mnemonic::get("add.u64"), {row, row, Operand::integer(16)});
    loop.branchIf(loop.compare(Modifier::Eq, Type::U64, from, Operand::integer(0)), rest,
                  next.block());
    next.branchIf(next.compare(Modifier::Eq, Type::U64, from, chosen), found.block(), loop.block());
    found.move(*chosen, found.load(StateSpace::Global, Type::U64, Operand::address(row, -8)));
    found.block().setFallthrough(&rest);
    return Builder(user).compute(Opcode::Add, Type::S64, {chosen, Operand::integer(value.offset)});
  }

  /// The operands to exchange, each with its instruction and its value.
  using Exchanges = llvm::MapVector<Operand *, std::tuple<Instruction *, SymbolicValue, Detours *>>;

  void findExchanges(Instruction &load, const Values &values, Exchanges &exchanges) {
    auto valueOf = [&](const Operand &operand) {
      std::optional<SymbolicValue> value = values.of(operand);
      return value && value->conversion == SymbolicValue::Conversion::None
                 ? *value
                 : SymbolicValue{operand.symbol(), operand.offset()};
    };
    SymbolicValue address = valueOf(load.operand(1));
    if (address.isConstant())
      return;
    Instruction *sum = values.origin(address.base);
    if (!sum || !sum->is(Opcode::Add) || !sum->operand(1).plain<Register>() ||
        !sum->operand(2).plain<Register>()) {
      if (offsetsPastTheEnd_.contains(address.offset))
        exchanges[&load.operand(1)] = {&load, address, &pastTheEnd_};
      return;
    }
    // A pointer to a member holds its offset plus 1; any other offset is the compiler's own. Either
    // term may be the vtable pointer.
    SymbolicValue terms[] = {valueOf(sum->operand(1)), valueOf(sum->operand(2))};
    Detours &detours =
        address.offset + terms[0].offset + terms[1].offset == -1 ? forMembers_ : pastTheEnd_;
    for (auto [index, term] : llvm::enumerate(terms))
      if (!term.isConstant() && !detours.rows.empty())
        exchanges[&sum->operand(index + 1)] = {sum, term, &detours};
  }

  void insertInto(Function &function) {
    if (llvm::none_of(CallSite::collect(function), std::mem_fn(&CallSite::isIndirect)))
      return;
    normalize(function);
    AnalysisManager analyses;
    Exchanges exchanges;
    for (const CallSite &call : CallSite::collect(function))
      if (auto *callee = call.callee.plain<Register>())
        forEachSource(*callee, analyses.get<DefUse>(function), {Opcode::Mov, Opcode::Selp},
                      [&](Instruction &source) {
                        if (isIndirectLoad(source))
                          findExchanges(source, analyses.get<Values>(function), exchanges);
                      });
    for (auto &[operand, what] : exchanges) {
      auto &[user, value, detours] = what;
      Register *exchanged = exchange(*user, value, *detours);
      *operand = user->is(Opcode::Ld) ? Operand::address(exchanged) : Operand(exchanged);
    }
  }

  Module &module_;
  HostProgram &host_;
  Detours forMembers_, pastTheEnd_;
  /// From the address point, in bytes.
  std::set<int64_t> offsetsPastTheEnd_;
  llvm::DenseMap<const HostVtable *, Variable *> wholeTables_;
};

} // namespace

void addSlotDetours(Module &module, HostProgram &host) { DetourBuilder(module, host).run(); }

} // namespace ptxopt
