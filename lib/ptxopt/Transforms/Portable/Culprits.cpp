#include "ptxopt/Transforms/Portable/Culprits.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/CalleeSets.h"
#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Promotion.h"

#include <set>

namespace ptxopt {

/// Each takes room in the module. Any further function is known by its address only.
static constexpr size_t mostRows = 256;
static constexpr size_t longestName = 200;

static bool isOfStandardLibrary(StringRef name) {
  return name.starts_with("std::") || name.starts_with("__");
}

/// `this` and the place for a result are parameters too.
static bool mayTake(size_t parameterCount, size_t argumentCount) {
  return parameterCount <= argumentCount && argumentCount <= parameterCount + 2;
}

static std::string describe(const HostFunction &function) {
  std::string name = shortName(function.symbol.name);
  if (name.size() > longestName)
    name = name.substr(0, longestName) + "...";
  return "'" + name + "', " + function.whyNotCallable;
}

static void findCulprits(Module &module, HostProgram &host, AnalysisManager &analyses) {
  std::vector<const CallSite *> calls = analyses.get<CallGraph>(module).indirectCalls();
  std::set<size_t> parameterCounts;
  std::set<int64_t> slotOffsets;
  for (const CallSite *call : calls) {
    parameterCounts.insert(call->arguments.size());
    if (CalleeSet set = analyses.get<CalleeSets>(module).of(*call, true); set.virtualCall)
      slotOffsets.insert(set.virtualCall->slotOffset);
  }
  auto mayBeCalled = [&](const HostFunction &function) {
    if (function.whyNotCallable.empty() || isOfStandardLibrary(sourceName(function.symbol.name)))
      return false;
    std::optional<size_t> count = parameterCount(function.symbol.name);
    if (!count)
      return !calls.empty() && function.symbol.name != "main";
    auto fitting = parameterCounts.lower_bound(*count);
    return fitting != parameterCounts.end() && mayTake(*count, *fitting);
  };

  std::set<size_t> inTwins;
  for (const HostVtable &vtable : host.vtables)
    for (size_t point : vtable.isAbstract ? std::vector<size_t>() : vtable.addressPoints())
      for (int64_t offset : slotOffsets) {
        size_t word = point + offset / 8;
        std::optional<size_t> slot =
            word < vtable.words.size() ? vtable.words[word].function : std::nullopt;
        if (slot && host.mayBeReadOnDevice(vtable))
          inTwins.insert(*slot);
        if (slot && host.culprits.size() < mostRows / 2 && mayBeCalled(host.functions[*slot]))
          host.culprits.push_back(
              {{HostValue::Kind::Address, int64_t(8 * word), vtable.symbol}, *slot});
      }
  for (auto [index, function] : llvm::enumerate(host.functions))
    if (host.culprits.size() < mostRows && (function.isAddressTaken || inTwins.contains(index)) &&
        mayBeCalled(function))
      host.culprits.push_back({{HostValue::Kind::Address, 0, function.symbol}, index});
}

/// `call` has no target. A virtual one is taken to meet what fills its slot.
static void warnOfStop(const CallSite &call, const HostProgram &host, AnalysisManager &analyses,
                       DiagnosticEngine &diagnostics) {
  Module &module = call.instruction().parent()->parent().module();
  auto slot = analyses.get<CalleeSets>(module).of(call, true).virtualCall;
  auto culprit = llvm::find_if(host.culprits, [&](const auto &each) {
    const auto &[address, index] = each;
    std::optional<size_t> count = parameterCount(host.functions[index].symbol.name);
    // A vtable's first slot follows an offset and the type.
    return count && mayTake(*count, call.arguments.size()) &&
           address.number == (slot ? slot->slotOffset + 16 : 0);
  });
  if (culprit != host.culprits.end() && !isTestedForNull(call, analyses))
    diagnostics.warn(
        {module.name().str()},
        describeCall(call.instruction()) +
            " can reach no device function, and so stops its kernel; it may be given " +
            describe(host.functions[culprit->second]));
}

static bool mayComeFrom(const llvm::SetVector<Instruction *> &loads, const CallSite &call,
                        AnalysisManager &analyses) {
  bool found = false;
  if (auto *pointer = call.callee.plain<Register>())
    forEachSource(*pointer, analyses.get<DefUse>(call.instruction().parent()->parent()),
                  {Opcode::Mov, Opcode::Selp},
                  [&](Instruction &source) { found |= loads.contains(&source); });
  return found;
}

void noteCulprits(Module &module, HostProgram &host, DiagnosticEngine &diagnostics) {
  AnalysisManager analyses;
  findCulprits(module, host, analyses);
  auto hasNoTarget = [&](const CallSite *call) {
    return analyses.get<CalleeSets>(module).of(*call, /*isClosedWorld=*/true).functions.empty();
  };
  if (llvm::none_of(analyses.get<CallGraph>(module).indirectCalls(), hasNoTarget))
    return;
  // Such a call leaves no test behind from which the stop could take the pointer.
  std::vector<std::pair<Instruction *, SmallVector<Operand, 2>>> stores;
  for (const CallSite *call : prepareIndirectCalls(module, analyses)) {
    if (!canPromote(*call) || !hasNoTarget(call))
      continue;
    Instruction &instruction = call->instruction();
    auto callee = analyses.get<Values>(instruction.parent()->parent()).of(call->callee);
    if (callee && callee->isNumber() && !callee->offset)
      host.callSites[instruction.sourceOffset()] +=
          " (which is how nvcc compiles a call of a function with no __device__ version)";
    else if (!host.mayMeetOtherFiles)
      warnOfStop(*call, host, analyses, diagnostics);
    // A slot must not be read, since the vtable may be the host's.
    llvm::SetVector<Instruction *> slotLoads;
    findSlotLoads(call->instruction().parent()->parent(), analyses, {}, slotLoads);
    if (auto slot = analyses.get<CalleeSets>(module).of(*call, true).virtualCall)
      stores.push_back(
          {&call->instruction(), {slot->vtablePointer, Operand::integer(slot->slotOffset)}});
    else if (!mayComeFrom(slotLoads, *call, analyses))
      stores.push_back({&call->instruction(), {call->callee, Operand::integer(0)}});
  }
  for (const auto &[call, terms] : stores) {
    Builder builder(*call);
    builder.create(Mnemonic::get("st.global.u64"),
                   {badPointerAddress(module), builder.compute(Opcode::Add, Type::U64, terms)});
    host.callsThatStore.insert(call->sourceOffset());
  }
}

Operand badPointerAddress(Module &module) {
  StringRef name = "__ptxopt_bad_pointer";
  Symbol *variable = module.lookUp(name);
  return Operand::address(
      variable ? variable : &addTable(module, name, StateSpace::Global, Operand::integer(0)));
}

Variable *addCulpritTable(Module &module, HostProgram &host) {
  if (host.culprits.empty())
    return nullptr;
  SmallVector<Operand> words;
  std::map<size_t, Variable *> texts;
  for (const auto &[address, index] : host.culprits) {
    Variable *&text = texts[index];
    if (!text)
      text = &addString(module, describe(host.functions[index]));
    words.append({Operand::integer(host.placeholderFor(address)),
                  Operand(text).withFlags(Operand::Generic)});
  }
  words.push_back(Operand::integer(0));
  Variable &table = addTable(module, "__ptxopt_culprits", StateSpace::Global, words);
  // So that no assembler takes a placeholder for the value.
  table.linkage = Linkage::Visible;
  return &table;
}

} // namespace ptxopt
