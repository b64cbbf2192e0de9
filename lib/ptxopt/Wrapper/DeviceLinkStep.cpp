#include "ptxopt/Wrapper/DeviceLinkStep.h"

#include "ptxopt/Driver/Assemble.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/Words.h"

#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

/// Links again with an index of the address tables, if the first link found any.
static Error indexAddressTables(const Session &session, Command nvlink, Architecture architecture,
                                DiagnosticEngine &diagnostics) {
  std::string output = optionValue(nvlink.arguments, "-o").str();
  auto linked = readFile(output);
  if (!linked)
    return linked.takeError();
  auto tables = tableNames((*linked)->getBuffer());
  if (!tables || tables->empty())
    return tables.takeError();

  Expected<Assembled> index = assembleTableIndex(*tables, {Toolkit(), architecture});
  if (!index)
    return index.takeError();
  nvlink.arguments.push_back(session.noteFor(output, "index.cubin"));
  if (Error error = writeFile(nvlink.arguments.back(), index->cubin))
    return error;
  // The first link's list of modules is the one that the host objects define.
  setOptionValue(nvlink.arguments, "--register-link-binaries", session.noteFor(output, "reg.c"));
  if (Error error = runToolQuietly(nvlink).takeError())
    return error;
  if (Error error = readFile(output).moveInto(*linked))
    return error;
  std::string cubin = (*linked)->getBuffer().str();
  if (Error error = exposeAddresses(cubin, "the device link", diagnostics))
    return error;
  return writeFile(output, cubin);
}

Error runDeviceLink(const Session &session, const Command &nvlink, DiagnosticEngine &diagnostics) {
  auto architecture = Architecture::parse(optionValue(nvlink.arguments, "--arch"));
  if (!architecture || llvm::is_contained(nvlink.arguments, "-r") ||
      !optionValue(nvlink.arguments, "-o").ends_with(".cubin"))
    return becomeTool(nvlink);
  if (Error error = runTool(nvlink))
    return error;
  return indexAddressTables(session, nvlink, *architecture, diagnostics);
}

} // namespace ptxopt
