#include "ptxopt/Wrapper/DeviceLinkStep.h"

#include "ptxopt/Driver/Assemble.h"
#include "ptxopt/Driver/StackReserve.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Wrapper/ClosedDeviceLink.h"
#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/HostFacts.h"
#include "ptxopt/Wrapper/Packing.h"
#include "ptxopt/Wrapper/Registration.h"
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

/// The units' placeholders are now in `cubin`, which the next step packs.
static Error notePlaceholders(const Session &session, StringRef cubin, ArrayRef<UnitRecord> units) {
  std::vector<std::string> packed;
  for (const UnitRecord &unit : units)
    if (!unit.placeholders.empty())
      packed.push_back(packStrings({unit.id, unit.hostFacts, unit.placeholders}));
  return writeFile(session.noteFor(cubin, "host"), packStrings(packed));
}

Error runDeviceLink(const Session &session, const Command &nvlink, DiagnosticEngine &diagnostics) {
  auto architecture = Architecture::parse(optionValue(nvlink.arguments, "--arch"));
  if (!architecture || llvm::is_contained(nvlink.arguments, "-r") ||
      !optionValue(nvlink.arguments, "-o").ends_with(".cubin"))
    return becomeTool(nvlink);
  Command linker = nvlink;
  StringRef output = optionValue(nvlink.arguments, "-o");
  if (optionValue(linker.arguments, "--register-link-binaries").empty())
    setOptionValue(linker.arguments, "--register-link-binaries", session.noteFor(output, "reg.c"));
  Expected<std::string> messages = runToolQuietly(linker);
  if (!messages)
    return messages.takeError();
  Expected<DeviceLinkInputs> inputs = DeviceLinkInputs::read(linker);
  if (!inputs)
    return inputs.takeError();
  if (Error error = notePlaceholders(session, output, inputs->units))
    return error;

  Expected<std::optional<Command>> closed =
      closeWorld(session, linker, *inputs, *architecture, diagnostics);
  if (!closed)
    return closed.takeError();
  if (*closed)
    if (Error error = runToolQuietly(linker = **closed).moveInto(*messages))
      return error;
  llvm::errs() << *messages;
  if (Error error = indexAddressTables(session, linker, *architecture, diagnostics))
    return error;
  auto linked = readFile(output);
  if (!linked)
    return linked.takeError();
  std::string cubin = (*linked)->getBuffer().str();
  if (Error error = applyStackReserves(cubin))
    return error;
  return writeFile(output, cubin);
}

Error packDeviceLink(const Session &session, Command fatbinary) {
  std::map<uint64_t, HostValue> values;
  std::map<std::string, std::vector<HostSymbol>> locals;
  for (StringRef argument : fatbinary.arguments) {
    auto note =
        llvm::MemoryBuffer::getFile(session.noteFor(argument.split(",file=").second, "host"));
    for (const std::string &unit : unpackStrings(note ? (*note)->getBuffer() : "")) {
      std::vector<std::string> fields = unpackStrings(unit);
      locals[fields[0]] = localSymbols(unpackFacts(fields[1]).value_or(HostProgram()));
      unpackPlaceholders(fields[2], values);
    }
  }
  if (values.empty())
    return becomeTool(fatbinary);
  keepPatchable(session, fatbinary);
  if (Error error = runTool(fatbinary))
    return error;
  return addPatching(fatbinary, values, locals);
}

} // namespace ptxopt
