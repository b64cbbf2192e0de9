#include "ptxopt/Wrapper/Steps/Link/FinalLink.h"

#include "ptxopt/Host/Emit/Patching.h"
#include "ptxopt/Host/Emit/StackLimit.h"
#include "ptxopt/Host/Match/HostFacts.h"
#include "ptxopt/Program/Check/OtherUnitChecks.h"
#include "ptxopt/Program/Check/UnitsWithoutPass.h"
#include "ptxopt/Program/Libraries/LibraryRecord.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Program/Units/RecordSections.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Support/Text.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"
#include "ptxopt/Wrapper/Command/Main.h"
#include "ptxopt/Wrapper/Steps/Link/ArchiveCallees.h"
#include "ptxopt/Wrapper/Steps/Link/MendedInputs.h"
#include "ptxopt/Wrapper/Steps/Link/MissingInstances.h"
#include "ptxopt/Wrapper/Steps/Link/TrialLink.h"
#include "ptxopt/Wrapper/Steps/RunPhase.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace ptxopt {

/// A build system would link again each time, for want of the object and the copies, which are
/// gone.
static Error mendDependencies(StringRef dependencyFile, StringRef object,
                              const InputCopies &copies) {
  auto file = readFile(dependencyFile);
  if (!file)
    return file.takeError();
  std::string text = (*file)->getBuffer().str();
  auto forMake = [](StringRef path) { return replaceAll(path, " ", "\\ "); };
  for (const std::string &word :
       {object.str() + ":", forMake(object) + ":", object.str(), forMake(object)})
    text = replaceAll(text, word, "");
  for (const auto &[path, copy] : copies)
    for (const std::string &word : {copy, forMake(copy)})
      text = replaceAll(text, word, forMake(path));
  return writeFile(dependencyFile, text);
}

/// The start-up code's weak wrappers would still win over those of the user's shared libraries.
static std::string yieldToOtherWrappers(ArrayRef<ElfSymbol> symbols) {
  std::string macros;
  for (const ElfSymbol &symbol : symbols)
    if (StringRef name = symbol.unversionedName();
        symbol.isUndefined() &&
        (name.starts_with("__wrap_cuda") || name.starts_with("__wrap___cuda")))
      macros += ("#define " + name + " __ptxopt_unused" + name + "\n").str();
  return macros;
}

namespace {

class FinalLink {
public:
  FinalLink(LinkCommand link, const PassFlags &flags, TemporaryDirectory directory,
            DiagnosticEngine &diagnostics)
      : link_(std::move(link)), flags_(flags), directory_(std::move(directory)),
        diagnostics_(diagnostics), trial_(directory_, object(), diagnostics) {}

  Error run(Action action) {
    switch (action) {
    case Action::LinkOnTrial:
      if (Error error = linkOnTrialWithCallees())
        return error;
      return useMendedInputs();
    case Action::CheckUnits:
      return checkUnits();
    case Action::JoinUnits:
      return units_.empty() ? compileWrappers({}) : compileModules();
    case Action::LinkProgram:
      return units_.empty() && !stackGrowth_ ? linkAsGiven() : linkWithObject();
    default:
      return misplaced(action);
    }
  }

private:
  Error readTrialLink() {
    Expected<bool> isLinked = trial_.run(mendedLink());
    if (!isLinked)
      return isLinked.takeError();
    // The real link says in the user's own terms what is wrong.
    if (!*isLinked) {
      if (Error error = linkWithObject())
        return error;
      return llvm::joinErrors(makeError("the trial link failed, though the real one does not"),
                              removeOutput(link_.output()));
    }
    // Messages name the user's own files.
    if (copies_.empty()) {
      inputs_ = link_.inputs();
      for (const std::string &file : trial_.inputs())
        if (!llvm::is_contained(inputs_, file))
          inputs_.push_back(file);
    }
    stackGrowth_ = findMarkedGrowth(trial_.symbols());
    return readLinkedRecords(trial_.file(), link_.output(), inputs_).moveInto(units_);
  }

  /// The host's linker takes no member from an archive for a call that only device code makes.
  Error linkOnTrialWithCallees() {
    if (Error error = compile(emptyLinkSource()))
      return error;
    for (bool asksForMore = true; std::exchange(asksForMore, false);) {
      if (Error error = readTrialLink())
        return error;
      auto names = findCalleesInArchives(units_, trial_.file(), link_.inputs());
      if (!names)
        return names.takeError();
      for (const std::string &name : *names)
        if (calledInArchives_.insert(name).second) {
          link_.addLinkerOption("--undefined=" + name);
          asksForMore = true;
        }
    }
    return Error::success();
  }

  Error useMendedInputs() {
    if (llvm::all_of(units_, [](const UnitRecord &unit) { return unit.keptPtx.empty(); }))
      return Error::success();
    auto linkAgain = [&](InputCopies copies, StringRef source) -> Expected<ArrayRef<ElfSymbol>> {
      copies_ = std::move(copies);
      if (Error error = compile(emptyLinkSource() + source.str()))
        return error;
      if (Error error = readTrialLink())
        return error;
      return trial_.symbols();
    };
    std::vector<std::string> inputs = trial_.inputs();
    llvm::erase(inputs, object());
    if (Error error = mendInputs(inputs, units_, trial_.file(), directory_, linkAgain))
      return error;
    for (const std::string &input : trial_.inputs())
      if (copies_.contains(input))
        diagnostics_.warn({link_.output()},
                          "the link may take the wrong copy of an inline function, "
                          "since ptxopt cannot put a mended file in the place of '" +
                              input + "'; name that on the command line");
    return Error::success();
  }

  LinkCommand mendedLink() const { return copies_.empty() ? link_ : link_.withCopies(copies_); }

  /// Leaves in `units_` those that have the host's addresses.
  Error checkUnits() {
    if (Error error = checkAgainstOtherUnits(units_, diagnostics_))
      return error;
    llvm::erase_if(units_, [](const UnitRecord &unit) { return unit.keptPtx.empty(); });
    if (units_.empty())
      return Error::success();
    if (Error error = chooseHeap())
      return error;
    return checkUnitsWithoutPass(link_.inputs(), trial_.file(), units_, flags_, diagnostics_);
  }

  Error chooseHeap() {
    kind_.isProgram = !link_.makesSharedLibrary();
    Expected<RewriteOptions> options = mergeFlags(units_, flags_).read();
    if (!options || !wantsManagedHeap(options->pipeline))
      return options.takeError();
    if (!kind_.isProgram) {
      diagnostics_.warn({link_.output()}, "managed-heap has no effect in a shared library; it "
                                          "takes effect if the program is built with it too");
      return Error::success();
    }
    auto defines = [&](StringRef name) {
      return llvm::any_of(trial_.symbols(), [&](const ElfSymbol &symbol) {
        return symbol.name == name && !symbol.isUndefined();
      });
    };
    // A static C++ library brings an `operator new` that may be replaced.
    if (defines("free") || (defines("_Znwm") && !defines("_ZSt15get_new_handlerv")))
      return makeError({link_.output()}, "managed-heap replaces 'operator new' and 'free', but the "
                                         "program has its own");
    kind_.hasManagedHeap = true;
    return Error::success();
  }

  /// Makes the object that both links take in.
  Error compile(StringRef source) const {
    Expected<Command> compiler = link_.compiler();
    if (!compiler)
      return compiler.takeError();
    Expected<std::string> file = directory_.write("ptxopt-link.cpp", source);
    if (!file)
      return file.takeError();
    compiler->arguments.insert(compiler->arguments.end(),
                               {"-c", "-O1", "-w", "-fPIC", "-std=c++17",
                                kind_.hasManagedHeap ? "-fexceptions" : "-fno-exceptions", *file,
                                "-o", object()});
    return runToolQuietly(*compiler).takeError();
  }

  std::string object() const { return directory_.pathOf("ptxopt-link.o"); }

  Error linkAsGiven() const {
    Command link = link_.asGiven();
    link.environment.emplace_back(linkIsHandledVariable, "1");
    return runTool(link);
  }

  Error linkWithObject() const {
    Command given = mendedLink().with(object(), linkerOptions_);
    // Copies make the command spell out what response files held.
    Expected<Command> link = copies_.empty() ? given : withArgumentsInFile(given, directory_);
    if (Error error = link ? runTool(*link) : link.takeError())
      return error;
    StringRef dependencies = link_.dependencyFile();
    return dependencies.empty() ? Error::success()
                                : mendDependencies(dependencies, object(), copies_);
  }

  Error compileModules() {
    LinkedProgram program{.units = units_,
                          .symbols = trial_.symbols(),
                          .inputs = inputs_,
                          .isSharedLibrary = !kind_.isProgram,
                          .findUnreached = [this](ArrayRef<std::string> roots) {
                            return trial_.findUnreachedSymbols(mendedLink(), roots);
                          }};
    if (Error error =
            readLinkedFacts(trial_.file(), link_.makesSharedLibrary()).moveInto(program.facts))
      return error;
    if (const ElfSection *table = trial_.file().findSection(".dynsym")) {
      auto exported = trial_.file().symbols(*table);
      if (!exported)
        return exported.takeError();
      for (const ElfSymbol &symbol : *exported)
        program.exported.insert(symbol.name);
    }
    Expected<Command> compiler = link_.compiler();
    if (!compiler)
      return compiler.takeError();
    if (Error error = addMissingInstances(units_, program.facts, compiler->program, directory_))
      return error;
    auto plan = JoinPlan::create(program, flags_, diagnostics_);
    if (!plan)
      return plan.takeError();
    auto code = buildLinkedCode(**plan, program.symbols, llvm::errs(), diagnostics_);
    if (!code)
      return code.takeError();
    return compileStartup(**plan, *code, LibraryRecord::create(program, flags_, **plan, *code));
  }

  /// `--as-needed` would drop a library that only device code calls.
  void keepLibraries(ArrayRef<HostSymbol> imports, const ProgramFacts &facts) {
    std::set<std::string> libraries;
    for (const HostSymbol &import : imports)
      if (auto library = facts.inLibraries.find(import.name); library != facts.inLibraries.end())
        libraries.insert(library->second);
    for (StringRef path : libraries) {
      linkerOptions_.insert(linkerOptions_.end(), {"--push-state", "--no-as-needed"});
      // One that has no soname is needed as it was given: by its path, or with -l by its name.
      if (link_.namesByPath(path))
        linkerOptions_.push_back(path.str());
      else
        linkerOptions_.insert(linkerOptions_.end(),
                              {("-L" + (path.contains('/') ? path.rsplit('/').first : ".")).str(),
                               ("-l:" + llvm::sys::path::filename(path)).str()});
      linkerOptions_.emplace_back("--pop-state");
    }
  }

  Error compileStartup(const JoinPlan &plan, const LinkedCode &code, const LibraryRecord &record) {
    stackGrowth_.cover(code.stackGrowth);
    std::string heap = kind_.hasManagedHeap ? managedHeapReplacementSource().str() : "";
    if (code.modules.empty() && !record.servesOtherFiles() && !record.lacksPtx &&
        !plan.facts.host.mayMeetOtherFiles)
      return compileWrappers(heap.empty() ? heap : heap + emptyLinkSource());
    LibraryFacts library{.units = code.openUnits,
                         .record = {},
                         .symbolCount = record.symbols.size(),
                         .lacksPtx = record.lacksPtx,
                         .loaderPath = loaderPath()};
    if (record.servesOtherFiles())
      if (Error error = record.pack().moveInto(library.record))
        return error;
    auto patching =
        patchingSource(concatenateFatbins(code.modules), code.placeholders, plan.facts.locals,
                       {record.symbols, plan.values->firstFreeNumber()});
    if (!patching)
      return patching.takeError();
    linkerOptions_ = {"-ldl"};
    keepLibraries(record.imports, plan.facts);
    return compileWrappers(heap + linkRegistrationSource(code.modules, *patching, kind_, library));
  }

  /// Makes the object of the start-up code, if there is any, and has the linker use its wrappers.
  Error compileWrappers(const std::string &startup) {
    if (startup.empty() && !stackGrowth_)
      return Error::success();
    if (stackGrowth_ && llvm::any_of(trial_.symbols(), [](const ElfSymbol &symbol) {
          return symbol.unversionedName() == "__wrap_cudaDeviceSetLimit";
        }))
      diagnostics_.warn(
          {link_.output()},
          llvm::formatv("the link has its own wrapper of cudaDeviceSetLimit, so make each stack "
                        "limit {0}% and {1} bytes larger yourself",
                        stackGrowth_.percent - 100, stackGrowth_.extraBytes),
          limitsTopic);
    if (Error error =
            compile(yieldToOtherWrappers(trial_.symbols()) + stackLimitSource(stackGrowth_) +
                    (startup.empty() ? emptyLinkSource() : startup)))
      return error;
    return withObject(object(), [&](const ElfFile &compiled) {
      auto own = compiled.symbols();
      for (const ElfSymbol &symbol : own ? ArrayRef(*own) : ArrayRef<ElfSymbol>())
        if (StringRef name = symbol.name;
            symbol.record.getBinding() == elf::STB_WEAK && name.consume_front("__wrap_"))
          linkerOptions_.push_back(("--wrap=" + name).str());
      return own.takeError();
    });
  }

  LinkCommand link_;
  const PassFlags &flags_;
  TemporaryDirectory directory_;
  DiagnosticEngine &diagnostics_;
  TrialLink trial_;
  /// The files that the link may read.
  std::vector<std::string> inputs_;
  InputCopies copies_;
  StackGrowth stackGrowth_;
  std::vector<UnitRecord> units_;
  std::set<std::string> calledInArchives_;
  LinkKind kind_;
  /// What the object needs.
  std::vector<std::string> linkerOptions_;
};

} // namespace

Error runHostLink(const BuildPlan &plan, const LinkCommand &link, const PassFlags &flags,
                  DiagnosticEngine &diagnostics) {
  if (!plan.has(Phase::HostLink) || !mayHoldUnits(link.inputs()))
    return becomeTool(link.asGiven());
  Expected<TemporaryDirectory> directory = TemporaryDirectory::createKeepable("link");
  if (!directory)
    return directory.takeError();
  FinalLink steps(link, flags, std::move(*directory), diagnostics);
  return runPhase(plan, Phase::HostLink, [&](Action action) { return steps.run(action); });
}

} // namespace ptxopt
