#include "ptxopt/Program/Check/UnitsWithoutPass.h"

#include "ptxopt/Analysis/CalleeSets.h"
#include "ptxopt/Analysis/DefUse.h"
#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Binary/HostElf.h"
#include "ptxopt/Driver/Planner.h"
#include "ptxopt/Host/Match/DeviceFunctions.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Program/Units/RecordSections.h"
#include "ptxopt/Transforms/Utils/Describe.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace ptxopt {

using Modules = std::vector<std::unique_ptr<Module>>;

static constexpr llvm::StringLiteral remedy =
    "compile its source with -Xptxas -pass=portable-calls";

/// NVIDIA's libraries are huge, and cannot be compiled again.
static bool isInToolkit(StringRef file) {
  return file.ends_with(".a") &&
         llvm::sys::fs::exists(llvm::sys::path::parent_path(file) + "/libcudadevrt.a");
}

/// The PTX of each whole-program unit in the object that lacks the pass.
static Expected<std::vector<std::string>> ptxWithoutPass(const ElfFile &object, StringRef name) {
  std::vector<std::string> texts;
  auto records = readUnitRecords(object, name);
  if (!records)
    return records.takeError();
  for (UnitRecord &record : *records)
    if (record.keptPtx.empty() && !record.ptx.empty() && !record.isRelocatable())
      texts.push_back(std::move(record.ptx.back()));
  const ElfSection *section = object.findSection(fatbinSection);
  if (!records->empty() || !section)
    return texts;
  for (const Fatbin &fatbin : Fatbin::search(section->contents)) {
    const auto *entry =
        llvm::find_if(fatbin.entries(), [](auto &each) { return each.kind() == EntryKind::Ptx; });
    if (entry == fatbin.entries().end())
      continue;
    auto contents = entry->contents(name);
    if (!contents)
      return contents.takeError();
    texts.push_back((*contents)->getBuffer().str());
  }
  return texts;
}

/// The modules that make indirect calls, in the objects that `isLinked` accepts.
static Modules findCallers(ArrayRef<std::string> files,
                           function_ref<bool(const ElfSection &fatbins, StringRef file)> isLinked) {
  Modules modules;
  for (const std::string &file : files) {
    if (isInToolkit(file))
      continue;
    // An input that ptxopt cannot read is the linker's to judge.
    llvm::consumeError(forEachObject(file, [&](const ElfFile &object, StringRef name) -> Error {
      const ElfSection *fatbins = object.findSection(fatbinSection);
      if (!fatbins || !isLinked(*fatbins, file))
        return Error::success();
      auto texts = ptxWithoutPass(object, name);
      if (!texts)
        return texts.takeError();
      for (StringRef text : *texts) {
        if (!text.contains(".callprototype"))
          continue;
        auto module = readPtx(llvm::MemoryBuffer::getMemBufferCopy(text, name));
        if (!module)
          return module.takeError();
        modules.push_back(std::move(*module));
      }
      return Error::success();
    }));
  }
  return modules;
}

static std::vector<const CallSite *> indirectCalls(Module &module, AnalysisManager &analyses) {
  std::vector<const CallSite *> calls = analyses.get<CallGraph>(module).indirectCalls();
  llvm::erase_if(calls, [](const CallSite *call) { return !call->signature(); });
  return calls;
}

/// Whether the call needs a pointer, which nothing in its own module can supply.
static bool needsForeignPointer(const CallSite &call, Module &module, AnalysisManager &analyses) {
  return analyses.get<CalleeSets>(module).of(call, /*isClosedWorld=*/true).functions.empty() &&
         !isTestedForNull(call, analyses);
}

/// The functions whose addresses are portable. `modules` gets what they lie in.
static Expected<std::vector<Function *>> findPortableFunctions(ArrayRef<UnitRecord> units,
                                                               Modules &modules) {
  std::vector<Function *> functions;
  for (const UnitRecord &unit : units) {
    if (Error error = readUnitPtx(unit, unit.keptPtx.back()).moveInto(modules.emplace_back()))
      return error;
    AnalysisManager analyses;
    llvm::append_range(functions, analyses.get<CallGraph>(*modules.back()).addressTaken());
    DeviceFunctions deviceFunctions(*modules.back());
    for (const HostFunction &function : unit.host->functions)
      if (Function *device = deviceFunctions.find(function, /*isOwnUnit=*/true))
        functions.push_back(device);
  }
  return functions;
}

Error checkUnitsWithoutPass(ArrayRef<std::string> files, const ElfFile &trial,
                            ArrayRef<UnitRecord> units, const PassFlags &flags,
                            DiagnosticEngine &diagnostics) {
  llvm::DenseSet<StringRef> linked;
  if (const ElfSection *section = trial.findSection(fatbinSection))
    for (const Fatbin &fatbin : Fatbin::search(section->contents))
      linked.insert(fatbin.bytes());
  Modules callers = findCallers(files, [&](const ElfSection &section, StringRef) {
    return llvm::any_of(Fatbin::search(section.contents),
                        [&](const Fatbin &fatbin) { return linked.contains(fatbin.bytes()); });
  });
  if (callers.empty())
    return Error::success();
  Modules kept;
  auto portable = findPortableFunctions(units, kept);
  if (!portable)
    return portable.takeError();
  Expected<RewriteOptions> options = mergeFlags(units, flags).read();
  if (!options)
    return options.takeError();
  bool allowsMixed = allowsUnitsWithoutPass(options->pipeline);

  for (const std::unique_ptr<Module> &module : callers) {
    AnalysisManager analyses;
    std::string warning;
    for (const CallSite *call : indirectCalls(*module, analyses)) {
      auto fitting = llvm::find_if(
          *portable, [&](Function *each) { return fitsSignature(*each, *call->signature()); });
      if (fitting == portable->end())
        continue;
      std::string problem =
          "this unit lacks portable-calls, so " + describeCall(call->instruction());
      if (!allowsMixed && needsForeignPointer(*call, *module, analyses))
        return makeError(
            {module->name().str()},
            problem + " has no target, and cannot reach " + quotedName(**fitting) + "; " + remedy +
                ", or if the call is never made, link with -pass=portable-calls:allow-mixed");
      if (warning.empty())
        warning = problem + " will crash if it is given " + quotedName(**fitting) +
                  " or any function of another unit; " + remedy.str();
    }
    if (!warning.empty())
      diagnostics.warn({module->name().str()}, warning);
  }
  return Error::success();
}

Error checkPassAddedAtLink(ArrayRef<std::string> files, DiagnosticEngine &diagnostics) {
  std::string problem = "portable-calls cannot be added at the link, since the compiler has "
                        "dropped what only the host names; " +
                        remedy.str();
  auto isLinked = [](const ElfSection &, StringRef file) { return !file.ends_with(".a"); };
  for (const std::unique_ptr<Module> &module : findCallers(files, isLinked)) {
    AnalysisManager analyses;
    for (const CallSite *call : indirectCalls(*module, analyses))
      if (needsForeignPointer(*call, *module, analyses))
        return makeError({module->name().str()}, problem);
    diagnostics.warn({module->name().str()}, problem);
  }
  return Error::success();
}

} // namespace ptxopt
