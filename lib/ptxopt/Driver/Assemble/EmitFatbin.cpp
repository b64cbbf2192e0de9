#include "ptxopt/Driver/Assemble/EmitFatbin.h"

#include "ptxopt/Binary/Fatbin.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/IR/Printer.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

Expected<std::string> emitFatbin(const Module &module, ArrayRef<Architecture> architectures,
                                 const AssembleOptions &options, const JobOptions &jobs,
                                 DiagnosticEngine &diagnostics) {
  Location location{module.name().str()};
  std::optional<Architecture> target = module.architecture();
  if (!target)
    return makeError(location, "a fat binary needs a .target that names an architecture");

  std::vector<std::string> entries(architectures.size());
  auto job = [&](size_t index, DiagnosticEngine &engine) -> Error {
    Architecture architecture = architectures[index];
    Expected<Assembled> assembled =
        assemble(module, {options.toolkit, architecture, options.ptxasOptions}, engine);
    if (!assembled)
      return assembled.takeError();
    if (StringRef log = StringRef(assembled->log).trim(); !log.empty())
      engine.report({Severity::Note, location, log.str()});
    return FatbinEntry::createCubin(assembled->cubin, architecture.name(), Compression::None)
        .moveInto(entries[index]);
  };
  if (Error error = runJobs("assembling", architectures.size(), job, jobs, diagnostics))
    return error;

  // Older drivers cannot read zstd.
  if (Error error = FatbinEntry::createPtx(printModule(module), target->name(),
                                           module.version.major, module.version.minor,
                                           llvm::join(options.ptxasOptions, " "), Compression::Lz4)
                        .moveInto(entries.emplace_back()))
    return error;
  return Fatbin::create(std::vector<StringRef>(entries.begin(), entries.end()));
}

} // namespace ptxopt
