#include "ptxopt/Wrapper/Steps/Link/FinalLink.h"

#include "ptxopt/Host/Emit/Patching.h"
#include "ptxopt/Host/Match/HostFacts.h"
#include "ptxopt/Program/Check/OtherUnitChecks.h"
#include "ptxopt/Program/Check/UnitsWithoutPass.h"
#include "ptxopt/Program/Join/LinkedCode.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Folding.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Command/LinkCommand.h"
#include "ptxopt/Wrapper/Steps/RunPhase.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace ptxopt {

namespace {

class FinalLink {
public:
  FinalLink(const Command &linker, std::vector<std::string> arguments, const PassFlags &flags,
            TemporaryDirectory directory, DiagnosticEngine &diagnostics)
      : linker_(linker), arguments_(std::move(arguments)), flags_(flags),
        directory_(std::move(directory)), diagnostics_(diagnostics) {}

  Error run(Action action) {
    switch (action) {
    case Action::LinkOnTrial:
      return readTrialLink();
    case Action::CheckUnits:
      return checkUnits();
    case Action::JoinUnits:
      return units_.empty() ? Error::success() : compileModules();
    case Action::LinkProgram:
      return units_.empty() ? runTool(linker_) : linkWithObject();
    default:
      return misplaced(action);
    }
  }

private:
  Error readTrialLink() {
    if (Error error = compile(emptyLinkSource()))
      return error;
    Expected<bool> isLinked = linkOnTrial();
    if (!isLinked)
      return isLinked.takeError();
    StringRef output = optionValue(arguments_, "-o");
    // The real link says in the user's own terms what is wrong.
    if (!*isLinked) {
      if (Error error = linkWithObject())
        return error;
      return llvm::joinErrors(makeError("the trial link failed, though the real one does not"),
                              removeOutput(output));
    }
    if (Error error = readFile(directory_.pathOf("trial")).moveInto(trialBytes_))
      return error;
    if (Error error = ElfFile::parse(trialBytes_->getBuffer()).moveInto(trial_))
      return error;
    return UnitRecord::readAll(*trial_, output).moveInto(units_);
  }

  /// Leaves in `units_` those that have the host's addresses.
  Error checkUnits() {
    if (Error error = checkAgainstOtherUnits(units_, diagnostics_))
      return error;
    llvm::erase_if(units_, [](const UnitRecord &unit) { return unit.keptPtx.empty(); });
    if (units_.empty())
      return Error::success();
    return checkUnitsWithoutPass(linkInputs(arguments_), *trial_, units_, flags_, diagnostics_);
  }

  /// Makes the object that both links take in.
  Error compile(StringRef source) const {
    Expected<std::string> file = directory_.write("ptxopt-link.cpp", source);
    if (!file)
      return file.takeError();
    Command compiler{linker_.program,
                     {"-c", "-O1", "-w", "-fPIC", "-fno-exceptions", *file, "-o", object()}};
    for (StringRef word : arguments_)
      if (word.starts_with("--target=") || word.starts_with("--sysroot="))
        compiler.arguments.push_back(word.str());
    return runToolQuietly(compiler).takeError();
  }

  std::string object() const { return directory_.pathOf("ptxopt-link.o"); }

  Expected<bool> linkOnTrial() const {
    std::vector<std::string> arguments = keepingSymbols(arguments_);
    preventFolding(arguments_, arguments);
    setOptionValue(arguments, "-o", directory_.pathOf("trial"));
    arguments.insert(arguments.end(), {object(), "-Wl,--emit-relocs"});
    // Some options of some linkers do not go with the last.
    for (int attempt = 0; attempt < 2; ++attempt, arguments.pop_back()) {
      auto words =
          directory_.write("arguments", llvm::join(llvm::map_range(arguments, escaped), "\n"));
      if (!words)
        return words.takeError();
      auto result =
          runProcess({.program = linker_.program, .arguments = {"@" + *words}, .capture = true});
      if (!result)
        return result.takeError();
      if (!result->status && attempt)
        diagnostics_.warn({optionValue(arguments_, "-o").str()},
                          "the linker fails with --emit-relocs, so the device cannot call "
                          "functions that only plain C++ files name");
      if (!result->status)
        return true;
      // The compiler reports the signal that ends its linker.
      StringRef said = result->err;
      if (result->signal || said.contains("with signal") || said.contains("due to signal") ||
          said.contains("No space left"))
        return makeError("the trial link failed with exit status " + Twine(result->status) + ": " +
                         said.trim());
    }
    return false;
  }

  static std::string escaped(StringRef word) {
    std::string text;
    for (char c : word)
      text.append(!llvm::isAlnum(c), '\\').push_back(c);
    return text;
  }

  Error linkWithObject() const {
    Command linker = linker_;
    preventFolding(arguments_, linker.arguments);
    linker.arguments.push_back(object());
    return runTool(linker);
  }

  Error compileModules() const {
    LinkedProgram program{units_};
    if (Error error = readLinkedFacts(*trial_, llvm::is_contained(arguments_, "-shared"))
                          .moveInto(program.facts))
      return error;
    if (Error error = trial_->symbols().moveInto(program.symbols))
      return error;
    Expected<LinkedCode> code = buildLinkedCode(program, flags_, llvm::errs(), diagnostics_);
    if (!code || code->modules.empty())
      return code.takeError();
    auto patching =
        patchingSource(concatenateFatbins(code->modules), code->placeholders, code->locals);
    if (!patching)
      return patching.takeError();
    return compile(linkRegistrationSource(code->modules, *patching));
  }

  const Command &linker_;
  std::vector<std::string> arguments_;
  const PassFlags &flags_;
  TemporaryDirectory directory_;
  DiagnosticEngine &diagnostics_;
  std::unique_ptr<llvm::MemoryBuffer> trialBytes_;
  std::optional<ElfFile> trial_;
  std::vector<UnitRecord> units_;
};

} // namespace

Error runHostLink(const BuildPlan &plan, const Command &linker, const PassFlags &flags,
                  DiagnosticEngine &diagnostics) {
  std::vector<std::string> arguments = expandResponseFiles(linker.arguments);
  if (!plan.has(Phase::HostLink) || !mayHoldUnits(linkInputs(arguments)))
    return becomeTool(linker);
  Expected<TemporaryDirectory> directory = TemporaryDirectory::createKeepable("link");
  if (!directory)
    return directory.takeError();
  FinalLink link(linker, std::move(arguments), flags, std::move(*directory), diagnostics);
  return runPhase(plan, Phase::HostLink, [&](Action action) { return link.run(action); });
}

} // namespace ptxopt
