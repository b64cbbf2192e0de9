#include "ptxopt/Transforms/Portable/ObjectReads.h"

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Transforms/Utils/AccessNotes.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"

namespace ptxopt {

ObjectReads::ObjectReads(Module &module, PassContext &context,
                         const llvm::DenseSet<Function *> &virtuals)
    : module_(module) {
  const HostProgram &host = *context.world().host;
  bool hostBuildsObjects = llvm::any_of(host.vtables, [&](const HostVtable &vtable) {
    return vtable.isUsed && !vtable.isAbstract && host.mayBeReadOnDevice(vtable);
  });
  // guard-calls notes every access.
  if (!hostBuildsObjects || context.needs().checkedCalls)
    return;
  for (Function *function : module.definedFunctions())
    if (function->isNormalized && !context.world().keepsFrameSmall(*function))
      findIn(*function, virtuals.contains(function) || function->name().starts_with("__ptxopt_"),
             context.analyses());
}

static bool hasCall(const Loop &loop) {
  return llvm::any_of(loop.blocks, [](const BasicBlock *block) {
    return llvm::any_of(*block, [](const Instruction &each) { return each.is(Opcode::Call); });
  });
}

static bool readsThroughParameter(const Instruction &load, const DefUse &defUse) {
  const Operand *pointer = pointerOfAccess(load);
  bool isParameter = pointer;
  if (pointer)
    forEachSource(
        cast<Register>(*pointer->symbol()), defUse, {Opcode::Mov}, [&](Instruction &source) {
          isParameter &= source.is(Opcode::Ld) && source.mnemonic().space() == StateSpace::Param;
        });
  return isParameter;
}

void ObjectReads::findIn(Function &function, bool isGivenObject, AnalysisManager &analyses) {
  const auto &defUse = analyses.get<DefUse>(function);
  auto add = [&](Instruction &load) {
    if (load.is(Opcode::Ld) && !(isGivenObject && readsThroughParameter(load, defUse)))
      reads_.insert(&load);
  };
  llvm::SetVector<Instruction *> slotLoads;
  findSlotLoads(function, analyses, {}, slotLoads);
  for (Instruction *slotLoad : slotLoads)
    for (Instruction *load : findOriginsOfAddress(*slotLoad, defUse))
      add(*load);
  for (const Dispatch &dispatch :
       findDispatches(analyses.get<ControlFlow>(function), analyses.get<Values>(function)))
    forEachSource(dispatch.key(), defUse, {Opcode::Mov, Opcode::Selp, Opcode::Cvt},
                  [&](Instruction &source) {
                    if (!slotLoads.contains(&source))
                      add(source);
                  });
}

/// The heap of the main thread lies just above the program. This compares the high halves alone.
static Register &isNearHeap(Instruction &load, HostConstants &constants) {
  Builder builder(load);
  Operand end = constants.addressOf({HostValue::Kind::RangeSize, HostValue::LowMemory});
  end.setOffset(sizeof(uint32_t));
  Register *high = builder.compute(Opcode::Shr, Type::U64,
                                   {pointerOfAccess(load)->symbol(), Operand::integer(32)});
  Register *distance = builder.compute(
      Opcode::Sub, Type::U32,
      {resize(builder, *high, 64, 32), builder.load(StateSpace::Const, Type::U32, end)});
  return *builder.compare(Modifier::Le, Type::U32, distance, Operand::integer(1));
}

namespace {

/// Where a read is noted.
struct Site {
  Instruction *load;
  bool isRepeated;
  /// If it is noted ahead of its loop: the blocks that enter that, and all that the loop does
  /// first.
  SmallVector<BasicBlock *> entries = {};
  SmallVector<Instruction *> start = {};
};

} // namespace

/// What a loop does up to and with `load`. Nothing unless that can be done twice.
static std::optional<SmallVector<Instruction *>> findStart(const Loop &loop, Instruction &load) {
  SmallVector<Instruction *> start;
  for (Instruction &each : *loop.header) {
    if (each.isMarker())
      continue;
    bool canRepeat =
        !each.guard() && (each.mnemonic().isPure() || (each.is(Opcode::Ld) && isPlainAccess(each)));
    each.forEachRegister(
        [&](Operand &, Register &, Access access) { canRepeat &= access != Access::ReadWrite; });
    if (!canRepeat)
      break;
    start.push_back(&each);
    if (&each == &load)
      return start;
  }
  return std::nullopt;
}

static std::vector<Site> findSites(Function &function, ArrayRef<Instruction *> reads,
                                   AnalysisManager &analyses) {
  const auto &loops = analyses.get<Loops>(function);
  std::vector<Site> sites;
  llvm::DenseSet<const Loop *> notedAhead;
  for (Instruction *load : reads) {
    const Loop *loop = loops.innermost(*load->parent());
    auto start = loop && loop->header != &function.entry() && !notedAhead.contains(loop)
                     ? findStart(*loop, *load)
                     : std::nullopt;
    if (!start)
      continue;
    notedAhead.insert(loop);
    Site &site =
        sites.emplace_back(Site{load, loop->parent || !function.isKernel, {}, std::move(*start)});
    for (BasicBlock *block : analyses.get<ControlFlow>(function).predecessors(*loop->header))
      if (!loops.contains(*loop, *block))
        site.entries.push_back(block);
  }
  for (Instruction *load : reads)
    if (const Loop *loop = loops.innermost(*load->parent());
        !loop || (hasCall(*loop) && !notedAhead.contains(loop)))
      sites.push_back({load, loop || !function.isKernel});
  return sites;
}

/// Returns the copy of the read. It has no use, and serves only to place the note.
static Instruction &copyAheadOfLoop(const Site &site) {
  BasicBlock &header = *site.load->parent();
  Function &function = header.parent();
  BasicBlock &ahead = function.createBlock(&*std::prev(header.getIterator()));
  for (BasicBlock *entry : site.entries)
    entry->redirectEdges([&](BasicBlock *to) { return to == &header ? &ahead : to; });
  ahead.setFallthrough(&header);
  llvm::DenseMap<Register *, Register *> copies;
  Instruction *copy = nullptr;
  for (Instruction *original : site.start) {
    copy = &Builder(ahead).insert(function.module().clone(*original));
    SmallVector<std::pair<Register *, Register *>> written;
    copy->forEachRegister([&](Operand &operand, Register &reg, Access access) {
      if (writes(access))
        operand.setSymbol(written.emplace_back(&reg, function.createRegisterLike(reg)).second);
      else if (Register *other = copies.lookup(&reg))
        operand.setSymbol(other);
    });
    for (auto [reg, other] : written)
      copies[reg] = other;
  }
  return *copy;
}

void ObjectReads::addNotes(HostConstants &constants, AnalysisManager &analyses) const {
  std::vector<Site> sites;
  for (Function *function : module_.definedFunctions()) {
    SmallVector<Instruction *> reads;
    function->forEachInstruction([&](Instruction &instruction) {
      if (reads_.contains(&instruction) && pointerOfAccess(instruction))
        reads.push_back(&instruction);
    });
    if (reads.empty())
      continue;
    analyses.invalidate(*function, Changed::Everything);
    llvm::append_range(sites, findSites(*function, reads, analyses));
  }
  // All copies come first, since a note may split a block that enters a loop.
  for (Site &site : sites)
    if (!site.start.empty())
      site.load = &copyAheadOfLoop(site);
  AccessNotes notes(module_);
  for (const Site &site : sites)
    if (site.isRepeated)
      notes.addIf(isNearHeap(*site.load, constants), *site.load, describeCall(*site.load));
    else
      notes.add(*site.load, describeCall(*site.load));
  notes.finish();
}

} // namespace ptxopt
