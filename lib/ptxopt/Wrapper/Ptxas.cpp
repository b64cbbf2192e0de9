#include "ptxopt/Wrapper/Ptxas.h"

#include "ptxopt/Driver/Measure.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Runtime/fnaddr.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Support/Version.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"
#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

/// Whether `word` can be the rest of a `-pass=` that nvcc split at a comma.
static bool namesPass(StringRef word, const PassFlags &flags) {
  Expected<const PassRegistry &> registry = flags.registry();
  StringRef name = word.substr(0, word.find_first_of("<:"));
  return !llvm::errorToBool(registry ? registry->find(name).takeError() : registry.takeError());
}

PtxasCommand::PtxasCommand(ArrayRef<std::string> arguments) { add(arguments, 0); }

void PtxasCommand::add(ArrayRef<std::string> arguments, unsigned depth) {
  constexpr unsigned deepestNesting = 15;
  for (size_t index = 0; index < arguments.size(); ++index) {
    StringRef word = arguments[index];
    auto takeValue = [&](StringRef shortName, StringRef longName, std::string &value) {
      auto [name, rest] = word.split('=');
      if ((name != shortName && name != longName) ||
          (name == word && index + 1 == arguments.size()))
        return false;
      value = name == word ? arguments[++index] : rest.str();
      return true;
    };
    if (passFlags.isInList() &&
        (namesPass(word, passFlags) || !StringRef(passFlags.words().back()).contains('='))) {
      passFlags.continueList(word);
    } else if (passFlags.take(word) || takeValue("-arch", "--gpu-name", architecture) ||
               takeValue("-o", "--output-file", output)) {
      continue;
    } else if (std::string text; takeValue("-ias", "--input-as-string", text)) {
      texts.push_back(text);
    } else if (std::string paths; takeValue("-optf", "--options-file", paths)) {
      for (StringRef path : llvm::split(paths, ',')) {
        auto file = llvm::MemoryBuffer::getFile(path);
        if (!file || depth == deepestNesting) {
          options.push_back(("-optf=" + path).str());
          continue;
        }
        std::vector<std::string> words = splitWords((*file)->getBuffer());
        llvm::transform(words, words.begin(), withoutQuotes);
        add(words, depth + 1);
      }
    } else {
      // The value of an option, such as `-O 3`, is told from an input by not being a file.
      bool followsOption = index && StringRef(arguments[index - 1]).starts_with("-");
      bool isInput =
          word == "-" || (!word.starts_with("-") &&
                          (!followsOption || word.ends_with(".ptx") ||
                           (llvm::sys::fs::exists(word) && !llvm::sys::fs::is_directory(word))));
      (isInput ? inputs : options).push_back(word.str());
    }
  }
}

Error assembleRewritten(const Command &ptxas, DiagnosticEngine &diagnostics,
                        bool isLinkedByPtxopt) {
  PtxasCommand command(ptxas.arguments);
  if (command.inputs.size() != 1 || StringRef(command.architecture).starts_with("compute_"))
    return runTool(ptxas);
  auto text = readFile(command.inputs.front());
  if (!text)
    return text.takeError();
  if (!(*text)->getBuffer().contains(PTXOPT_TABLE_NAME))
    return runTool(ptxas);

  auto module = readPtx(std::move(*text));
  if (!module)
    return module.takeError();
  std::optional<Architecture> architecture = command.architecture.empty()
                                                 ? (*module)->architecture()
                                                 : Architecture::parse(command.architecture);
  if (!architecture)
    return runTool(ptxas);
  auto assembled = assemble(**module, {Toolkit(), *architecture, command.options, isLinkedByPtxopt},
                            diagnostics);
  if (!assembled)
    return assembled.takeError();
  llvm::errs() << assembled->log;
  return writeFile(command.output.empty() ? "elf.o" : command.output, assembled->cubin);
}

/// Tools that cache kernels key them on what `ptxas --version` prints.
static Error printVersion(const Command &ptxas, const PassFlags &flags) {
  if (Error error = runTool(ptxas))
    return error;
  llvm::outs() << "ptxopt " << version() << ": " << llvm::join(flags.words(), " ") << "\n";
  return Error::success();
}

Error runPtxasWrapper(ArrayRef<std::string> arguments, DiagnosticEngine &diagnostics) {
  PtxasCommand command(arguments);
  if (StringRef passes = std::getenv("PTXOPT_PASSES"); !passes.empty())
    command.passFlags.take(("-pass=" + passes).str());
  Command ptxas;
  if (Error error = Toolkit().find("ptxas").moveInto(ptxas.program))
    return error;
  if (command.passFlags.empty())
    return becomeTool({ptxas.program, arguments.vec()});

  Expected<RewriteOptions> options = command.passFlags.read();
  if (!options)
    return options.takeError();
  options->world.isClosed |= isWholeProgram(command.options);
  options->world.isRelocatable = isRelocatable(command.options);
  options->measurer =
      measureWith({Toolkit(), Architecture::parse(command.architecture).value_or(Architecture()),
                   command.options});
  ptxas.arguments = command.options;
  if (!command.architecture.empty())
    ptxas.arguments.insert(ptxas.arguments.end(), {"-arch", command.architecture});
  if (!command.output.empty())
    ptxas.arguments.insert(ptxas.arguments.end(), {"-o", command.output});
  if (llvm::is_contained(command.options, "--version") || llvm::is_contained(command.options, "-V"))
    return printVersion(ptxas, command.passFlags);
  if (command.inputs.empty() && command.texts.empty())
    return becomeTool(ptxas);
  if (command.inputs.size() + command.texts.size() > 1)
    return makeUsageError("passes run on one input at a time");

  auto text = command.texts.empty()
                  ? readFile(command.inputs.front())
                  : llvm::MemoryBuffer::getMemBuffer(command.texts.front(), "<string>");
  if (!text)
    return text.takeError();
  auto rewritten = rewritePtx(std::move(*text), *options, diagnostics);
  if (!rewritten)
    return rewritten.takeError();
  if (!rewritten->changed && command.texts.empty() && command.inputs.front() != "-" &&
      llvm::sys::fs::is_regular_file(command.inputs.front())) {
    ptxas.arguments.push_back(command.inputs.front());
    return assembleRewritten(ptxas, diagnostics);
  }
  Expected<TemporaryDirectory> directory = TemporaryDirectory::create();
  if (!directory)
    return directory.takeError();
  const Module &module = *rewritten->module;
  if (Error error =
          directory
              ->write("rewritten.ptx", rewritten->changed ? printModule(module) : module.source())
              .moveInto(ptxas.arguments.emplace_back()))
    return error;
  return assembleRewritten(ptxas, diagnostics);
}

} // namespace ptxopt
