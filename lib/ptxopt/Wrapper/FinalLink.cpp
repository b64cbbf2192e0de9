#include "ptxopt/Wrapper/FinalLink.h"

#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"
#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/Folding.h"
#include "ptxopt/Wrapper/HostFacts.h"
#include "ptxopt/Wrapper/LinkInputs.h"
#include "ptxopt/Wrapper/LintUnits.h"
#include "ptxopt/Wrapper/Program/LinkedCode.h"
#include "ptxopt/Wrapper/StartupCode.h"
#include "ptxopt/Wrapper/UnitsWithoutPass.h"
#include "ptxopt/Wrapper/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"

namespace ptxopt {

static std::vector<std::string> expandResponseFiles(ArrayRef<std::string> arguments) {
  llvm::BumpPtrAllocator allocator;
  SmallVector<const char *> words;
  for (const std::string &argument : arguments)
    words.push_back(argument.c_str());
  // The linker reports a file that cannot be read.
  llvm::consumeError(llvm::cl::ExpansionContext(allocator, llvm::cl::TokenizeGNUCommandLine)
                         .expandResponseFiles(words));
  return {words.begin(), words.end()};
}

/// None if the command does not make a program or a shared library.
static std::vector<std::string> linkInputs(ArrayRef<std::string> arguments) {
  std::vector<std::string> files, libraries, directories;
  for (size_t index = 0; index < arguments.size(); ++index) {
    StringRef word = arguments[index];
    if (llvm::is_contained({"-c", "-E", "-S", "-r", "-M", "-MM"}, word))
      return {};
    if (word == "-o") {
      ++index;
    } else if (word.starts_with("-l") || word.starts_with("-L")) {
      bool isApart = word.size() == 2 && index + 1 < arguments.size();
      (word[1] == 'l' ? libraries : directories)
          .push_back(isApart ? arguments[++index] : word.drop_front(2).str());
    } else if (word.consume_front("-Wl,")) {
      for (StringRef part : llvm::split(word, ','))
        files.push_back(part.str());
    } else {
      files.push_back(word.str());
    }
  }
  return resolveLinkInputs(files, libraries, directories);
}

/// The arguments without those that would strip the symbols.
static std::vector<std::string> keepingSymbols(ArrayRef<std::string> arguments) {
  auto strips = [](StringRef word) { return word == "-s" || word == "--strip-all"; };
  std::vector<std::string> kept;
  for (StringRef word : arguments) {
    if (word.consume_front("-Wl,")) {
      for (StringRef part : llvm::split(word, ','))
        if (!strips(part))
          kept.push_back(("-Wl," + part).str());
    } else if (!strips(word)) {
      kept.push_back(word.str());
    } else if (!kept.empty() && kept.back() == "-Xlinker") {
      kept.pop_back();
    }
  }
  return kept;
}

namespace {

class FinalLink {
public:
  FinalLink(const Command &linker, std::vector<std::string> arguments, TemporaryDirectory directory,
            DiagnosticEngine &diagnostics)
      : linker_(linker), arguments_(std::move(arguments)), directory_(std::move(directory)),
        diagnostics_(diagnostics) {}

  Error run(const PassFlags &flags) {
    if (Error error = compile(emptyLinkSource()))
      return error;
    Expected<bool> isLinked = linkOnTrial();
    if (!isLinked)
      return isLinked.takeError();
    // The real link says in the user's own terms what is wrong.
    if (!*isLinked) {
      if (Error error = linkWithObject())
        return error;
      StringRef output = optionValue(arguments_, "-o");
      if (std::error_code failure = llvm::sys::fs::remove(output))
        return llvm::createFileError(output, failure);
      return makeError("the trial link failed, though the real one does not");
    }

    auto bytes = readFile(directory_.pathOf("trial"));
    if (!bytes)
      return bytes.takeError();
    Expected<ElfFile> trial = ElfFile::parse((*bytes)->getBuffer());
    if (!trial)
      return trial.takeError();
    auto units = UnitRecord::readAll(*trial, optionValue(arguments_, "-o"));
    if (!units)
      return units.takeError();
    if (Error error = lintUnits(*units, diagnostics_))
      return error;
    llvm::erase_if(*units, [](const UnitRecord &unit) { return unit.keptPtx.empty(); });
    if (units->empty())
      return runTool(linker_);
    if (Error error = compileModules(*trial, *units, flags))
      return error;
    return linkWithObject();
  }

private:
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

  Error compileModules(const ElfFile &trial, ArrayRef<UnitRecord> units,
                       const PassFlags &flags) const {
    LinkedProgram program{units};
    if (Error error = readLinkedFacts(trial, llvm::is_contained(arguments_, "-shared"))
                          .moveInto(program.facts))
      return error;
    if (Error error = trial.symbols().moveInto(program.symbols))
      return error;
    if (Error error =
            checkUnitsWithoutPass(linkInputs(arguments_), trial, units, flags, diagnostics_))
      return error;
    Expected<LinkedCode> code = buildLinkedCode(program, flags, diagnostics_);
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
  TemporaryDirectory directory_;
  DiagnosticEngine &diagnostics_;
};

} // namespace

Error runHostLink(const Command &linker, const PassFlags &flags, DiagnosticEngine &diagnostics) {
  std::vector<std::string> arguments = expandResponseFiles(linker.arguments);
  if (!mayHoldUnits(linkInputs(arguments)))
    return becomeTool(linker);
  Expected<TemporaryDirectory> directory = TemporaryDirectory::create();
  if (!directory)
    return directory.takeError();
  return FinalLink(linker, std::move(arguments), std::move(*directory), diagnostics).run(flags);
}

} // namespace ptxopt
