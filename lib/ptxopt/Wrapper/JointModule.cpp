#include "ptxopt/Wrapper/JointModule.h"

#include "ptxopt/Analysis/References.h"
#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Binary/Fatbin.h"
#include "ptxopt/Driver/Assemble.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Wrapper/LinkOptions.h"
#include "ptxopt/Wrapper/UnitJoiner.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <set>

namespace ptxopt {

namespace {

using Sources = std::vector<std::optional<size_t>>;

/// The images that are all built from the same PTX of each unit.
struct Variant {
  UnitJoiner joiner;
  std::vector<UnitRecord::Image> images;
};

std::string createFatbin(ArrayRef<std::string> entries) {
  return Fatbin::create(std::vector<StringRef>(entries.begin(), entries.end()));
}

class JointBuilder {
public:
  JointBuilder(const LinkedProgram &program, ProgramFacts facts, DiagnosticEngine &diagnostics)
      : program_(program), units_(program.units), facts_(std::move(facts)),
        diagnostics_(diagnostics), joins_(units_.size()) {}

  Expected<JointModule> run(const PassFlags &flags) {
    if (Error error = findVariants())
      return error;
    if (Error error = chooseUnits())
      return error;
    if (!llvm::is_contained(joins_, true))
      return JointModule();
    if (Error error = readLinkOptions(units_, flags).moveInto(options_))
      return error;
    choosePtxasOptions();

    for (auto &[sources, variant] : variants_)
      if (isComplete(sources, variant))
        if (Error error = build(variant))
          return error;
    if (entries_.empty() && relocatableEntries_.empty())
      return makeError("portable-calls joins units that were built for no common architecture");
    joint_.code.fatbin = createFatbin(entries_);
    if (!relocatableEntries_.empty()) {
      joint_.code.relocatableFatbin = createFatbin(relocatableEntries_);
      joint_.code.deviceRuntime = deviceRuntime_;
    }
    joint_.locals = facts_.locals;
    return std::move(joint_);
  }

private:
  Error findVariants() {
    std::set<std::pair<std::string, bool>> images;
    for (const UnitRecord &unit : units_)
      for (const UnitRecord::Image &image : unit.images)
        images.emplace(image.architecture, image.isPtx);
    for (const auto &[architecture, isPtx] : images) {
      Sources sources;
      for (const UnitRecord &unit : units_)
        sources.push_back(unit.sourceFor(architecture));
      if (!variants_.contains(sources)) {
        Expected<UnitJoiner> joiner = UnitJoiner::create(units_, sources, facts_);
        if (!joiner)
          return joiner.takeError();
        variants_.emplace(sources, Variant{std::move(*joiner), {}});
      }
      variants_.at(sources).images.push_back({isPtx, architecture, 0});
    }
    return Error::success();
  }

  /// The units of a device link name one another's symbols, so all of them join or none.
  Error chooseUnits() {
    bool joinsRelocatable = false;
    llvm::StringSet<> ids;
    for (auto [index, unit] : llvm::enumerate(units_)) {
      for (const Variant &variant : llvm::make_second_range(variants_))
        joins_[index] = joins_[index] || variant.joiner.mustJoin(index);
      joinsRelocatable |= joins_[index] && unit.isRelocatable();
      ids.insert(unit.id);
    }
    if (!joinsRelocatable)
      return Error::success();
    for (auto [index, unit] : llvm::enumerate(units_))
      joins_[index] = joins_[index] || unit.isRelocatable();
    for (const ElfSymbol &symbol : program_.symbols) {
      StringRef id = symbol.name;
      if (!id.consume_front("__fatbinwrap") || ids.contains(id))
        continue;
      if (!id.contains("cuda_device_runtime"))
        return makeError("with -rdc, every unit must be compiled with -pass=portable-calls, but '" +
                         id + "' is not");
      deviceRuntime_ = symbol.name;
    }
    return Error::success();
  }

  /// One run of ptxas builds all the units.
  void choosePtxasOptions() {
    const UnitRecord &first = units_[llvm::find(joins_, true) - joins_.begin()];
    ptxasOptions_ = codeOptions(first.ptxasOptions);
    for (auto [index, unit] : llvm::enumerate(units_))
      if (joins_[index] && codeOptions(unit.ptxasOptions) != ptxasOptions_)
        diagnostics_.warn({unit.name}, "portable-calls assembles this unit together with " +
                                           first.name + ", and with its ptxas options ('" +
                                           llvm::join(ptxasOptions_, " ") + "')");
    isVerbose_ = verboseFlag.isIn(first.ptxasOptions);
  }

  bool isComplete(const Sources &sources, const Variant &variant) const {
    for (auto [index, unit] : llvm::enumerate(units_))
      if (joins_[index] && !sources[index]) {
        diagnostics_.warn({unit.name},
                          "this unit was not built for " + variant.images.front().architecture +
                              ", so neither are those that portable-calls joins it with");
        return false;
      }
    return true;
  }

  /// A linker that folds identical code gives the stubs of all device functions one address.
  Error checkAddressesDiffer(const HostProgram &host) const {
    llvm::StringMap<const Function *> taken;
    for (const HostFunction &function : host.functions)
      if (function.isAddressTaken && function.device)
        if (auto [entry, isNew] = taken.try_emplace(function.symbol.name, function.device); !isNew)
          entry->second = nullptr;
    llvm::DenseMap<uint64_t, const Function *> byAddress;
    for (const ElfSymbol &symbol : program_.symbols) {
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

  Error build(Variant &variant) {
    auto joined =
        variant.joiner.join(joins_, options_.pipeline.contains("expose-fnaddr"), diagnostics_);
    if (!joined)
      return joined.takeError();
    if (Error error = checkAddressesDiffer(joined->host))
      return error;
    if (Error error = addNames(joined->units))
      return error;

    Module &module = *joined->module;
    AssembleOptions assembling{Toolkit(), {}, ptxasOptions_};
    // With no cubin to link, nvlink takes the device runtime whether or not it is called.
    assembling.linksDeviceRuntime =
        !deviceRuntime_.empty() &&
        llvm::any_of(module.functions(), [](Function *each) { return isDeviceRuntimeCall(*each); });
    // The linker keeps the debug information of one unit, but only the lines of several.
    if (!module.isDebug())
      debugFlag.removeFrom(assembling.ptxasOptions);
    std::string storedOptions = llvm::join(assembling.ptxasOptions, " ");
    if (assembling.linksDeviceRuntime)
      storedOptions += " --compile-only";
    options_.prepareFor(assembling);
    options_.world.host = &joined->host;
    if (Error error = runPipeline(options_.pipeline, module, options_, diagnostics_).takeError())
      return error;
    joint_.placeholders.insert(joined->host.placeholders().begin(),
                               joined->host.placeholders().end());

    if (isVerbose_)
      assembling.ptxasOptions.emplace_back("-v");
    for (const UnitRecord::Image &image : variant.images) {
      auto &entries = image.isPtx && assembling.linksDeviceRuntime ? relocatableEntries_ : entries_;
      if (Error error =
              (image.isPtx ? FatbinEntry::createPtx(printModule(module), image.architecture,
                                                    module.version.major, module.version.minor,
                                                    storedOptions, Compression::None)
                           : assembleEntry(module, image.architecture, assembling))
                  .moveInto(entries.emplace_back()))
        return error;
    }
    return Error::success();
  }

  /// The host registers one name for all architectures.
  Error addNames(ArrayRef<JointUnit> units) {
    if (joint_.units.empty())
      joint_.units = units;
    for (auto [known, unit] : llvm::zip(joint_.units, units))
      for (const auto &[from, to] : unit.renames)
        if (known.renames.try_emplace(from, to).first->second != to)
          return makeError("portable-calls cannot give '" + sourceName(from) +
                           "' one name for all architectures; rename it in one of its units");
    return Error::success();
  }

  Expected<std::string> assembleEntry(const Module &module, StringRef name,
                                      AssembleOptions options) {
    std::optional<Architecture> architecture = Architecture::parse(name);
    if (!architecture)
      return makeError("a unit was built for '" + name + "', which is not an architecture");
    options.architecture = *architecture;
    Expected<Assembled> assembled = assemble(module, options, diagnostics_);
    if (!assembled)
      return assembled.takeError();
    *options_.log << assembled->log;
    return FatbinEntry::createCubin(assembled->cubin, name, Compression::None);
  }

  const LinkedProgram &program_;
  ArrayRef<UnitRecord> units_;
  ProgramFacts facts_;
  DiagnosticEngine &diagnostics_;
  std::vector<bool> joins_;
  std::map<Sources, Variant> variants_;
  RewriteOptions options_;
  std::vector<std::string> ptxasOptions_;
  bool isVerbose_ = false;
  /// The symbol of the device runtime's fat binary, if a device link took that in.
  StringRef deviceRuntime_;
  std::vector<std::string> entries_, relocatableEntries_;
  JointModule joint_;
};

} // namespace

Expected<JointModule> buildJointModule(const LinkedProgram &program, const PassFlags &flags,
                                       DiagnosticEngine &diagnostics) {
  Expected<ProgramFacts> facts = ProgramFacts::merge(program);
  if (!facts)
    return facts.takeError();
  return JointBuilder(program, std::move(*facts), diagnostics).run(flags);
}

} // namespace ptxopt
