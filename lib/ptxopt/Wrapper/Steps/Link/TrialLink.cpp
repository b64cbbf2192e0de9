#include "ptxopt/Wrapper/Steps/Link/TrialLink.h"

#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"

namespace ptxopt {

Expected<ProcessResult> TrialLink::runLinker(const LinkCommand &link, StringRef output,
                                             bool emitsRelocations) const {
  auto command = withArgumentsInFile(link.onTrial(object_, output, emitsRelocations), directory_);
  if (!command)
    return command.takeError();
  command->capture = true;
  return runProcess(*command);
}

Error TrialLink::read(StringRef output) {
  if (Error error = readFile(output).moveInto(bytes_))
    return error;
  if (Error error = ElfFile::parse(bytes_->getBuffer()).moveInto(file_))
    return error;
  return file_->symbols().moveInto(symbols_);
}

Expected<bool> TrialLink::run(const LinkCommand &link) {
  std::string output = directory_.pathOf("trial");
  // Some options of some linkers do not go with --emit-relocs.
  for (bool emitsRelocations : {true, false}) {
    if (emitsRelocations && lacksRelocations_)
      continue;
    Expected<ProcessResult> result = runLinker(link, output, emitsRelocations);
    if (!result)
      return result.takeError();
    if (!result->status && !emitsRelocations && !std::exchange(lacksRelocations_, true))
      diagnostics_.warn({link.output()},
                        "the linker fails with --emit-relocs, so the device cannot call "
                        "functions that only plain C++ files name");
    if (!result->status) {
      inputs_ = LinkCommand::tracedInputs(result->out);
      if (Error error = read(output))
        return error;
      return true;
    }
    // The compiler reports the signal that ends its linker.
    StringRef said = result->err;
    if (result->signal || said.contains("with signal") || said.contains("due to signal") ||
        said.contains("No space left"))
      return makeError("the trial link failed with exit status " + Twine(result->status) + ": " +
                       said.trim());
  }
  return false;
}

Expected<llvm::StringSet<>> TrialLink::findUnreachedSymbols(const LinkCommand &link,
                                                            ArrayRef<std::string> roots) const {
  llvm::StringSet<> names;
  std::optional<LinkCommand> pruning = link.withoutUnreached(roots);
  if (!pruning)
    return names;
  std::string output = directory_.pathOf("trial-reached");
  Expected<ProcessResult> result = runLinker(*pruning, output, /*emitsRelocations=*/false);
  if (!result)
    return result.takeError();
  if (result->status || result->signal)
    return names;
  for (const ElfSymbol &symbol : symbols_)
    if (!symbol.isUndefined())
      names.insert(symbol.name);
  if (Error error = withObject(output, [&](const ElfFile &linked) {
        auto reached = linked.symbols();
        for (const ElfSymbol &symbol : reached ? ArrayRef(*reached) : ArrayRef<ElfSymbol>())
          names.erase(symbol.name);
        return reached.takeError();
      }))
    return error;
  return names;
}

} // namespace ptxopt
