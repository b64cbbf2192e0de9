#include "ptxopt/Wrapper/Steps/Compile/AssembleStep.h"

#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Driver/Assemble/AssemblyCache.h"
#include "ptxopt/Driver/Assemble/StackReserve.h"
#include "ptxopt/Runtime/fnaddr.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Command/PtxasCommand.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

Error assembleRewritten(const Command &ptxas, DiagnosticEngine &diagnostics, bool isLinkedByPtxopt,
                        StringRef cacheDirectory) {
  PtxasCommand command(ptxas.arguments);
  if (command.inputs.size() != 1 || StringRef(command.architecture).starts_with("compute_"))
    return runTool(ptxas);
  auto text = readFile(command.inputs.front());
  if (!text)
    return text.takeError();
  AssembleOptions options{.architecture =
                              Architecture::parse(command.architecture).value_or(Architecture()),
                          .ptxasOptions = command.options,
                          .isLinkedByPtxopt = isLinkedByPtxopt,
                          .cacheDirectory = cacheDirectory.str()};
  auto finish = [&](const Assembled &assembled) {
    llvm::errs() << assembled.log;
    return writeFile(command.output.empty() ? "elf.o" : command.output, assembled.cubin);
  };
  if (StringRef ptx = (*text)->getBuffer();
      !ptx.contains(PTXOPT_TABLE_NAME) && !ptx.contains(stackReservePrefix)) {
    std::optional<Assembled> measured = recallAssembled(ptx, options);
    return measured ? finish(*measured) : runTool(ptxas);
  }

  auto module = readPtx(std::move(*text));
  if (!module)
    return module.takeError();
  if (command.architecture.empty())
    options.architecture = (*module)->architecture().value_or(Architecture());
  if (!options.architecture.number)
    return runTool(ptxas);
  Expected<Assembled> assembled = assemble(**module, options, diagnostics);
  return assembled ? finish(*assembled) : assembled.takeError();
}

Error runAssembler(const Session &session, Command ptxas, DiagnosticEngine &diagnostics) {
  if (session.settings().plan.isRelocatable)
    std::ranges::replace(ptxas.arguments, std::string("-ewp"), "-c");
  auto assemble = [&] {
    return assembleRewritten(ptxas, diagnostics, /*isLinkedByPtxopt=*/true,
                             session.settings().cacheDirectory);
  };
  // With no output ptxas only checks the PTX, which it cannot read back from a stream.
  std::vector<std::string> inputs = PtxasCommand(ptxas.arguments).inputs;
  StringRef cubin = optionValue(ptxas.arguments, "-o");
  auto isStream = [](StringRef input) {
    return input == "-" || !llvm::sys::fs::is_regular_file(input);
  };
  if (cubin.empty())
    return llvm::any_of(inputs, isStream) ? Error::success() : assemble();
  if (Error error = session.recordStep(cubin, ptxas))
    return error;
  // PTX that the user gave has no host side to wait for.
  if (llvm::none_of(inputs, [&](StringRef input) { return session.hasStepThatWrites(input); }))
    return assemble();
  return session.run(Phase::Ptxas, [&](Action action) {
    return action == Action::Postpone ? Error::success() : assemble();
  });
}

} // namespace ptxopt
