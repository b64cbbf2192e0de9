#include "ptxopt/Program/Join/LinkedCode.h"

#include "ptxopt/Analysis/References.h"
#include "ptxopt/Binary/Fatbin.h"
#include "ptxopt/Driver/Assemble/DeviceLink.h"
#include "ptxopt/Driver/Assemble/PtxasOptions.h"
#include "ptxopt/Driver/Limits/Budget.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Program/Join/JointModule.h"
#include "ptxopt/Program/Join/SharedMemoryFit.h"
#include "ptxopt/Support/Jobs.h"
#include "ptxopt/Toolchain/DiskCache.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"
#include "ptxopt/Toolchain/Trace.h"
#include "ptxopt/Transforms/Utils/AccessNotes.h"
#include "ptxopt/Transforms/Utils/ConstantBank.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/RegisterLimits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>

namespace ptxopt {
namespace {

std::string createFatbin(ArrayRef<std::string> entries) {
  return Fatbin::create(std::vector<StringRef>(entries.begin(), entries.end()));
}

/// A group in one variant.
struct Build {
  const Group &group;
  const Variant &variant;
  std::vector<Member> members = {};
  /// Null if the group has one unit.
  std::unique_ptr<Module> joint = nullptr;

  const Module &module() const { return joint ? *joint : *members.front().module; }
  bool assemblesApart() const { return joint && !group.isUniform; }
};

struct Image {
  const Build &build;
  const Group::Image &kind;
  std::string entry = {};
  /// Whether it is PTX that the driver has to link with the device runtime.
  bool isRelocatable = false;
};

/// Runs jobs side by side, and then prints what each logged.
Error runLogged(size_t count, function_ref<Error(size_t, raw_ostream &, DiagnosticEngine &)> job,
                raw_ostream &os, DiagnosticEngine &diagnostics) {
  std::vector<std::string> logs(count);
  Error error = runJobs(
      "link", count,
      [&](size_t index, DiagnosticEngine &engine) {
        llvm::raw_string_ostream log(logs[index]);
        return job(index, log, engine);
      },
      {}, diagnostics);
  os << llvm::join(logs, "");
  return error;
}

class CodeBuilder {
public:
  CodeBuilder(const JoinPlan &plan, ArrayRef<ElfSymbol> symbols, StringRef cacheDirectory,
              raw_ostream &log, DiagnosticEngine &diagnostics)
      : plan_(plan), symbols_(symbols), cacheDirectory_(cacheDirectory), log_(log),
        diagnostics_(diagnostics) {}

  Expected<LinkedCode> run() {
    if (Error error = checkRelocatableUnits())
      return error;
    for (const Group &group : plan_.groups)
      if (Error error = addBuilds(group))
        return error;

    if (plan_.atLoad) {
      UnitModule &source = builds_.front().members.front().source;
      DiagnosticEngine unheard([](const Diagnostic &) {});
      if (auto module = source.make(unheard); !module)
        return module.takeError();
      if (source.border->openKernels().empty())
        return LinkedCode();
    }

    std::vector<std::pair<const Build *, Member *>> members;
    for (Build &build : builds_)
      for (Member &member : build.members)
        members.emplace_back(&build, &member);
    if (Error error = agreeOnPlaces())
      return error;
    auto rewriteMember = [&](size_t index, raw_ostream &log, DiagnosticEngine &engine) {
      return rewrite(*members[index].first, *members[index].second, log, engine);
    };
    if (Error error = runLogged(members.size(), rewriteMember, log_, diagnostics_))
      return error;

    for (Build &build : builds_)
      if (build.group.units.size() > 1)
        if (Error error = join(build))
          return error;
    auto createImage = [&](size_t index, raw_ostream &log, DiagnosticEngine &engine) {
      return createEntry(images_[index], log, engine);
    };
    if (Error error = runLogged(images_.size(), createImage, log_, diagnostics_))
      return error;
    return collect();
  }

private:
  /// The units of a device link name one another's symbols, so all of them are built anew or none.
  Error checkRelocatableUnits() {
    auto isRelocatable = [&](size_t unit) { return recordOf(unit).isRelocatable(); };
    bool isRebuilt = llvm::any_of(
        plan_.groups, [&](const Group &group) { return llvm::any_of(group.units, isRelocatable); });
    llvm::StringSet<> ids;
    for (const UnitRecord &record : plan_.records)
      ids.insert(record.id);
    for (const ElfSymbol &symbol : symbols_) {
      StringRef id = symbol.name;
      if (!id.consume_front("__fatbinwrap") || ids.contains(id))
        continue;
      if (id.contains("cuda_device_runtime"))
        deviceRuntime_ = symbol.name;
      else if (isRebuilt)
        return makeError("with -rdc, every unit must be compiled with -pass=portable-calls, but '" +
                         id + "' is not");
    }
    return Error::success();
  }

  const UnitRecord &recordOf(size_t unit) const {
    return plan_.records[plan_.units[unit].records.front()];
  }

  Error addBuilds(const Group &group) {
    if (group.images.empty())
      return makeError("the -rdc units were built for no common architecture");
    std::map<const Variant *, Build *> known;
    for (const Group::Image &image : group.images) {
      Build *&build = known[image.variant];
      if (!build) {
        build = &builds_.emplace_back(Build{group, *image.variant});
        if (Error error = addMembers(*build))
          return error;
      }
      images_.push_back({*build, image});
    }
    return Error::success();
  }

  Error addMembers(Build &build) {
    auto [loans, isNew] = loans_.try_emplace(&build.variant);
    if (isNew)
      if (Error error = collectLoans(build.variant).moveInto(loans->second))
        return error;
    for (size_t unit : build.group.units)
      if (build.variant.units[unit])
        build.members.push_back(
            {{plan_, build.group, build.variant, loans->second, unit}, constantBankSize});
    return build.members.size() > 1 ? shareConstantBank(build.members) : Error::success();
  }

  /// The host registers one table of a unit's places for all architectures.
  Error agreeOnPlaces() {
    std::map<size_t, std::vector<UnitModule *>> sourcesOfUnit;
    for (Build &build : builds_)
      for (Member &member : build.members)
        sourcesOfUnit[member.source.unit()].push_back(&member.source);
    DiagnosticEngine unheard([](const Diagnostic &) {});
    for (ArrayRef<UnitModule *> sources : llvm::make_second_range(sourcesOfUnit))
      for (UnitModule *source : sources.size() > 1 ? sources : ArrayRef<UnitModule *>()) {
        if (auto module = source->make(unheard); !module)
          return module.takeError();
        for (UnitModule *each : sources)
          each->otherPlaces.insert(source->border->published().begin(),
                                   source->border->published().end());
      }
    return Error::success();
  }

  /// With no cubin to link, nvlink takes the device runtime whether or not it is called.
  bool linksDeviceRuntime(const Module &module) const {
    return (plan_.atLoad || !deviceRuntime_.empty()) &&
           llvm::any_of(module.functions(),
                        [](Function *function) { return isDeviceRuntimeCall(*function); });
  }

  AssembleOptions assembling(std::vector<std::string> ptxasOptions, const Module &module) const {
    // The linker keeps the debug information of one unit, but only the lines of several.
    if (!module.isDebug())
      debugFlag.removeFrom(ptxasOptions);
    return {.ptxasOptions = std::move(ptxasOptions),
            .linksDeviceRuntime = linksDeviceRuntime(module),
            .cacheDirectory = cacheDirectory_,
            .lastingCache = lastingCache_ ? &*lastingCache_ : nullptr};
  }

  /// A linker that folds identical code gives the stubs of all device functions one address.
  Error checkAddressesDiffer(const HostProgram &host) const {
    llvm::StringMap<const Function *> taken;
    for (const HostFunction &function : host.functions)
      if (function.isAddressTaken && function.device)
        if (auto [entry, isNew] = taken.try_emplace(function.symbol.name, function.device); !isNew)
          entry->second = nullptr;
    llvm::DenseMap<uint64_t, const Function *> byAddress;
    for (const ElfSymbol &symbol : symbols_) {
      const Function *device = symbol.isUndefined() ? nullptr : taken.lookup(symbol.name);
      if (!device)
        continue;
      const Function *other = byAddress.try_emplace(symbol.record.st_value, device).first->second;
      if (other != device)
        return makeError(quotedName(*other) + " and " + quotedName(*device) +
                         " have the same address on the host; link without --icf=all");
    }
    return Error::success();
  }

  Error rewrite(const Build &build, Member &member, raw_ostream &log,
                DiagnosticEngine &diagnostics) const {
    UnitModule &source = member.source;
    auto module = source.make(diagnostics);
    if (!module)
      return module.takeError();
    if (Error error = checkAddressesDiffer(source.host))
      return error;

    std::vector<Architecture> gpus;
    for (const Group::Image &image : build.group.images)
      if (image.variant == &build.variant && !image.isPtx)
        gpus.push_back(image.architecture);
    RewriteOptions options = plan_.options[source.unit()];
    AssembleOptions how = assembling(plan_.ptxasOptions[source.unit()], **module);
    AssembleOptions stock = how;
    stock.links = recordOf(source.unit()).isRelocatable();
    options.prepareFor(stock, gpus);
    options.budget.stockMeasurers = options.budget.measurers;
    const Module &stockCode = build.variant.units[source.unit()]->stock();
    member.needsOwnLink =
        build.group.units.size() == 1 && !(*module)->isDebug() &&
        (stock.links || dynamicAlignment(**module) > dynamicAlignment(stockCode)) &&
        padsForOtherKernels(**module);
    how.links = !build.group.isUniform || member.needsOwnLink;
    how.separatesSharedMemory = !stock.links || member.needsOwnLink;
    options.prepareFor(how, gpus);
    options.budget.constantBytes = member.constantBytes;
    const PassNeeds &needs = options.pipeline.needs();
    options.budget.trimsRegisters = needs.directCalls && !needs.checkedCalls &&
                                    !needs.realAddresses && !how.links && !how.linksDeviceRuntime &&
                                    !(*module)->isDebug();
    // ptxas and nvlink take an indirect call to reach each function of its signature in the whole
    // joint module, whatever its list of targets says, and count the shared memory of them all.
    options.budget.mayLeaveCallsIndirect = llvm::none_of(build.members, [&](const Member &other) {
      return &other != &member &&
             hasFunctionsWithSharedMemory(build.variant.units[other.source.unit()]->kept());
    });
    options.world.host = &source.host;
    options.log = &log;

    DiagnosticEngine unheard([](const Diagnostic &) {});
    auto rewritten = rewriteWithinBudget(
        std::move(*module), [&] { return source.make(unheard); },
        [&] { return source.makeStock(); }, options, diagnostics);
    if (rewritten) {
      member.module = std::move(rewritten->module);
      member.stackGrowth = rewritten->stackGrowth;
    }
    return rewritten.takeError();
  }

  Error join(Build &build) const {
    for (Member &member : build.members) {
      // The driver compiles the joint PTX with one set of options.
      if (auto limit = registerCeiling(plan_.ptxasOptions[member.source.unit()]);
          limit && !build.group.isUniform)
        capUnboundedKernels(*member.module, *limit);
      if (!build.group.isUniform)
        limitCalleeRegisters(*member.module);
    }
    connect(build.members);
    if (Error error = linkMembers(build.members).moveInto(build.joint))
      return error;
    if (!build.group.isUniform)
      for (Member &member : build.members)
        limitFunctionsNamedElsewhere(*member.module, *build.joint);
    return Error::success();
  }

  /// Each unit gets its own options, and nvlink lays out shared memory for each kernel.
  Expected<Assembled> assembleApart(const Build &build, const AssembleOptions &joint,
                                    DiagnosticEngine &diagnostics) const {
    AssembleOptions linking = joint;
    std::vector<std::string> fatbins;
    std::string log;
    for (const Member &member : build.members) {
      AssembleOptions own = assembling(plan_.ptxasOptions[member.source.unit()], *member.module);
      own.architecture = joint.architecture;
      own.isLinkedByPtxopt = true;
      own.separatesSharedMemory = !recordOf(member.source.unit()).isRelocatable();
      own.linksDeviceRuntime = false;
      own.ptxasOptions.emplace_back("-c");
      if (verboseFlag.isIn(joint.ptxasOptions))
        own.ptxasOptions.emplace_back("-v");
      if (member.module->isDebug())
        linking.ptxasOptions.emplace_back("-g");
      Expected<Assembled> unit = assemble(*member.module, own, diagnostics);
      if (!unit)
        return unit;
      auto entry =
          FatbinEntry::createCubin(unit->cubin, own.architecture.name(), Compression::None);
      if (!entry)
        return entry.takeError();
      fatbins.push_back(createFatbin(*entry));
      log += unit->log;
    }
    Expected<Assembled> linked = linkUnits(fatbins, build.module().name(), linking, diagnostics);
    if (linked)
      linked->log = log;
    return linked;
  }

  Error createEntry(Image &image, raw_ostream &log, DiagnosticEngine &diagnostics) const {
    const Build &build = image.build;
    const Module &module = build.module();
    std::vector<std::vector<std::string>> lists;
    lists.reserve(build.members.size());
    for (const Member &member : build.members)
      lists.push_back(plan_.ptxasOptions[member.source.unit()]);
    AssembleOptions options = assembling(commonOptions(lists), module);
    options.architecture = image.kind.architecture;
    options.links = options.separatesSharedMemory = build.members.front().needsOwnLink;
    std::string name = options.architecture.name();
    std::string keptName =
        llvm::formatv("joint-{0}.{1}", &build.group - plan_.groups.data() + 1, name);
    if (Error error =
            keepFile(keptName + ".ptx", [&](raw_ostream &os) { printModule(module, os); }))
      return error;

    if (image.kind.isPtx) {
      // A link at load time has the cubin for its GPU, and its PTX serves the emulator alone.
      image.isRelocatable = options.linksDeviceRuntime && !plan_.atLoad;
      if (options.linksDeviceRuntime)
        options.ptxasOptions.emplace_back("--compile-only");
      return FatbinEntry::createPtx(printModule(module), name, module.version.major,
                                    module.version.minor, llvm::join(options.ptxasOptions, " "),
                                    Compression::None)
          .moveInto(image.entry);
    }

    if (verboseFlag.isIn(recordOf(build.group.units.front()).ptxasOptions))
      options.ptxasOptions.emplace_back("-v");
    Expected<Assembled> assembled = build.assemblesApart()
                                        ? assembleApart(build, options, diagnostics)
                                        : assemble(module, options, diagnostics);
    if (!assembled)
      return assembled.takeError();
    log << assembled->log;
    if (Error error =
            keepFile(keptName + ".cubin", [&](raw_ostream &os) { os << assembled->cubin; }))
      return error;
    return FatbinEntry::createCubin(assembled->cubin, name, Compression::None)
        .moveInto(image.entry);
  }

  /// The host registers one list for all architectures, so it has what each of them has.
  std::map<std::string, uint64_t> accessNotesOf(const Group &group) const {
    std::optional<std::map<std::string, uint64_t>> common;
    for (const Build &build : builds_) {
      if (&build.group != &group)
        continue;
      std::map<std::string, uint64_t> own;
      for (const Variable *variable : build.module().variables())
        if (std::string name = variable->name().str();
            name.starts_with(accessNotesName) && (!common || common->contains(name)))
          own[name] = std::min(*variable->size(), common ? (*common)[name] : UINT64_MAX);
      common = std::move(own);
    }
    return *common;
  }

  /// Adds what one build of a unit shows to the others' part of `code`.
  static void describe(const UnitModule &source, size_t module, LinkedCode &code) {
    const UnitBorder &border = *source.border;
    LoadedUnit &loaded = code.loadedUnits[source.unit()];
    OpenUnit &open = code.openUnits[source.unit()];
    if (!std::exchange(open.module, module))
      loaded.targets = border.targets();
    std::erase_if(loaded.targets, [&](auto &each) { return !border.targets().contains(each); });
    loaded.places = border.published();
    for (auto [index, offset] : source.host.offsetsOfPlaces)
      loaded.vtableOffsets[loaded.places[index].name] = offset;
    open.kernels.insert(border.openKernels().begin(), border.openKernels().end());
    open.placesName = source.host.placesName;
    open.placeCount = loaded.places.size();
    open.deviceClasses.insert(border.deviceClasses().begin(), border.deviceClasses().end());
    open.managedPlaces.insert(border.managed().begin(), border.managed().end());
  }

  LinkedCode collect() const {
    LinkedCode code;
    code.loadedUnits.resize(plan_.units.size());
    code.openUnits.resize(plan_.units.size());
    for (const Build &build : builds_)
      for (const Member &member : build.members) {
        for (const auto &[placeholder, value] : member.source.host.placeholders())
          code.placeholders.try_emplace(placeholder, value).first->second.target |= value.target;
        code.comparedByLowHalf.insert(member.source.host.comparedByLowHalf.begin(),
                                      member.source.host.comparedByLowHalf.end());
        code.stackGrowth.cover(member.stackGrowth);
        describe(member.source, &build.group - plan_.groups.data(), code);
        for (const HostVtable &vtable : member.source.host.vtables)
          code.vtableSizes[vtable.symbol] = vtable.words.size() * sizeof(uint64_t);
      }

    for (const Group &group : plan_.groups) {
      LinkedFatbin &module = code.modules.emplace_back();
      for (size_t unit : group.units)
        for (size_t record : plan_.units[unit].records)
          module.units.push_back({plan_.records[record].id, plan_.units[unit].renames});
      std::vector<std::string> entries, relocatable;
      for (const Image &image : images_)
        if (&image.build.group == &group)
          (image.isRelocatable ? relocatable : entries).push_back(image.entry);
      module.fatbin = createFatbin(entries);
      module.accessNotes = accessNotesOf(group);
      if (!relocatable.empty()) {
        module.relocatableFatbin = createFatbin(relocatable);
        module.deviceRuntime = deviceRuntime_;
      }
    }
    return code;
  }

  const JoinPlan &plan_;
  ArrayRef<ElfSymbol> symbols_;
  std::string cacheDirectory_;
  /// An edit to one file changes the code of few units.
  std::optional<DiskCache> lastingCache_ = DiskCache::open();
  raw_ostream &log_;
  DiagnosticEngine &diagnostics_;
  /// The symbol of the device runtime's fat binary, if a device link took that in.
  StringRef deviceRuntime_;
  std::map<const Variant *, Loans> loans_;
  std::deque<Build> builds_;
  std::vector<Image> images_;
};

} // namespace

Expected<LinkedCode> buildLinkedCode(const JoinPlan &plan, ArrayRef<ElfSymbol> symbols,
                                     raw_ostream &log, DiagnosticEngine &diagnostics) {
  Expected<TemporaryDirectory> cache = TemporaryDirectory::create();
  if (!cache)
    return cache.takeError();
  return CodeBuilder(plan, symbols, cache->path(), log, diagnostics).run();
}

} // namespace ptxopt
