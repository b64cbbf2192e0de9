#include "ptxopt/Driver/Assemble/DeviceLink.h"

#include "ptxopt/Driver/Assemble/StackReserve.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"

namespace ptxopt {

static Expected<Assembled> runNvlink(ArrayRef<std::string> units, StringRef indexCubin,
                                     const AssembleOptions &options) {
  Expected<TemporaryDirectory> directory = TemporaryDirectory::createKeepable("nvlink");
  if (!directory)
    return directory.takeError();
  std::string output = directory->pathOf("linked.cubin");
  std::vector<std::string> arguments = {"-arch", options.architecture.name(), "-o", output};
  if (debugFlag.isIn(options.ptxasOptions))
    arguments.emplace_back("-g");
  if (options.linksDeviceRuntime) {
    Expected<std::string> library = options.toolkit.findLibrary("libcudadevrt.a");
    if (!library)
      return library.takeError();
    arguments.push_back(*library);
  }
  for (auto [index, unit] : llvm::enumerate(units))
    if (Error error = directory->write("unit" + Twine(index + 1) + ".fatbin", unit)
                          .moveInto(arguments.emplace_back()))
      return error;
  if (!indexCubin.empty())
    if (Error error =
            directory->write("index.cubin", indexCubin).moveInto(arguments.emplace_back()))
      return error;

  Expected<std::string> log = options.toolkit.run("nvlink", std::move(arguments));
  if (!log)
    return log.takeError();
  auto cubin = readFile(output);
  if (!cubin)
    return cubin.takeError();
  Assembled linked{(*cubin)->getBuffer().str(), std::move(*log)};
  if (Error error = applyStackReserves(linked.cubin))
    return error;
  return linked;
}

Expected<Assembled> linkUnits(ArrayRef<std::string> units, StringRef name,
                              const AssembleOptions &options, DiagnosticEngine &diagnostics) {
  // nvlink chooses each unit's entry, so only a first link tells which tables there are.
  Expected<Assembled> linked = runNvlink(units, {}, options);
  if (!linked)
    return linked;
  Expected<std::vector<std::string>> tables = tableNames(linked->cubin);
  if (!tables)
    return tables.takeError();
  if (tables->empty())
    return linked;

  Expected<Assembled> index = assembleTableIndex(*tables, options);
  if (!index)
    return index;
  Expected<Assembled> indexed = runNvlink(units, index->cubin, options);
  if (indexed)
    if (Error error = exposeAddresses(indexed->cubin, name, diagnostics))
      return error;
  return indexed;
}

} // namespace ptxopt
