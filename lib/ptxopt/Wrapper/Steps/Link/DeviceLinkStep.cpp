#include "ptxopt/Wrapper/Steps/Link/DeviceLinkStep.h"

#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Driver/Assemble/StackReserve.h"
#include "ptxopt/Host/Emit/HostSource.h"
#include "ptxopt/Host/Emit/Registration.h"
#include "ptxopt/Host/Match/HostFacts.h"
#include "ptxopt/Program/Units/RecordFields.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Steps/Link/ClosedDeviceLink.h"
#include "ptxopt/Wrapper/Steps/Link/UnlinkableAddresses.h"
#include "ptxopt/Wrapper/Steps/PatchedFatbin.h"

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
  nvlink.arguments.push_back(session.fileFor(output, "index.cubin"));
  if (Error error = writeFile(nvlink.arguments.back(), index->cubin))
    return error;
  // The first link's list of modules is the one that the host objects define.
  setOptionValue(nvlink.arguments, "--register-link-binaries", session.fileFor(output, "reg.c"));
  if (Error error = runToolQuietly(nvlink).takeError())
    return error;
  if (Error error = readFile(output).moveInto(*linked))
    return error;
  std::string cubin = (*linked)->getBuffer().str();
  if (Error error = exposeAddresses(cubin, "the device link", diagnostics))
    return error;
  return writeFile(output, cubin);
}

static Error reserveStacks(StringRef cubinFile) {
  auto linked = readFile(cubinFile);
  if (!linked)
    return linked.takeError();
  std::string cubin = (*linked)->getBuffer().str();
  if (Error error = applyStackReserves(cubin))
    return error;
  return writeFile(cubinFile, cubin);
}

/// What the next phase, which packs `cubin`, needs to know of its units.
static Error noteUnits(const Session &session, StringRef cubin, const DeviceLinkInputs &inputs) {
  std::vector<UnitRecord> noted;
  noted.reserve(inputs.units.size());
  for (const UnitRecord &unit : inputs.units)
    noted.push_back({.id = unit.id,
                     .hasLtoIr = unit.hasLtoIr,
                     .host = unit.host,
                     .placeholders = unit.placeholders});
  if (!inputs.ltoUnits.empty())
    noted.push_back({.hasLtoIr = true});
  return writeFile(session.noteFor(cubin, "host"), packFields(noted));
}

namespace {

class DeviceLinker {
public:
  DeviceLinker(const Session &session, Command nvlink, Architecture architecture,
               DiagnosticEngine &diagnostics)
      : session_(session), linker_(std::move(nvlink)), architecture_(architecture),
        diagnostics_(diagnostics), output_(optionValue(linker_.arguments, "-o")) {}

  Error run(Action action) {
    switch (action) {
    case Action::LinkDeviceCode:
      return link();
    case Action::RewriteLinkedUnits:
      return rewrite();
    case Action::FinishLinkedCubin:
      llvm::errs() << messages_;
      if (Error error = indexAddressTables(session_, linker_, architecture_, diagnostics_))
        return error;
      return reserveStacks(output_);
    default:
      return misplaced(action);
    }
  }

private:
  Error link() {
    if (optionValue(linker_.arguments, "--register-link-binaries").empty())
      setOptionValue(linker_.arguments, "--register-link-binaries",
                     session_.fileFor(output_, "reg.c"));
    if (Error error = removeOutput(optionValue(linker_.arguments, "--register-link-binaries")))
      return error;
    linker_.capture = true;
    Expected<ProcessResult> first = runProcess(linker_);
    if (!first)
      return first.takeError();
    messages_ = first->out + first->err;
    auto fail = [&] {
      llvm::errs() << messages_;
      return failureOf(linker_, *first);
    };

    // nvlink lists its units even if it then finds a fault in them.
    if (Error error = DeviceLinkInputs::read(linker_).moveInto(inputs_)) {
      if (!first->status)
        return error;
      llvm::consumeError(std::move(error));
      return fail();
    }
    Expected<std::optional<Command>> mended =
        withholdUnlinkableAddresses(session_, linker_, inputs_, architecture_, diagnostics_);
    if (mended && !*mended && first->status)
      return fail();
    if (Error error = linkAgain(std::move(mended)))
      return error;
    return noteUnits(session_, output_, inputs_);
  }

  Error rewrite() {
    return linkAgain(closeWorld(session_, linker_, inputs_, architecture_, diagnostics_));
  }

  Error linkAgain(Expected<std::optional<Command>> other) {
    if (!other || !*other)
      return other.takeError();
    linker_ = std::move(**other);
    return runToolQuietly(linker_).moveInto(messages_);
  }

  const Session &session_;
  /// The command that made the output as it is now, and what it printed.
  Command linker_;
  std::string messages_;
  Architecture architecture_;
  DiagnosticEngine &diagnostics_;
  std::string output_;
  DeviceLinkInputs inputs_;
};

} // namespace

Error runDeviceLink(const Session &session, const Command &nvlink, DiagnosticEngine &diagnostics) {
  auto architecture = Architecture::parse(optionValue(nvlink.arguments, "--arch"));
  if (!architecture || llvm::is_contained(nvlink.arguments, "-r") ||
      !optionValue(nvlink.arguments, "-o").ends_with(".cubin"))
    return becomeTool(nvlink);
  DeviceLinker linker(session, nvlink, *architecture, diagnostics);
  return session.run(Phase::Nvlink, [&](Action action) { return linker.run(action); });
}

Error packDeviceLink(const Session &session, const Command &fatbinary) {
  if (optionValue(fatbinary.arguments, "--embedded-fatbin").empty() ||
      !session.settings().plan.has(Phase::LinkFatbinary))
    return becomeTool(fatbinary);
  std::map<uint64_t, HostValue> values;
  std::map<std::string, std::vector<HostSymbol>> locals;
  bool hasLtoIr = false;
  std::string marks;
  for (StringRef argument : fatbinary.arguments) {
    StringRef cubin = argument.split(",file=").second;
    if (auto mark = llvm::MemoryBuffer::getFile(session.noteFor(cubin, "stack")))
      marks += (*mark)->getBuffer();
    auto note = llvm::MemoryBuffer::getFile(session.noteFor(cubin, "host"));
    if (!note)
      continue;
    auto units = unpackFields<std::vector<UnitRecord>>((*note)->getBuffer());
    if (!units)
      return makeError({(*note)->getBufferIdentifier().str()}, "the file is damaged");
    for (UnitRecord &unit : *units) {
      hasLtoIr |= unit.hasLtoIr;
      if (unit.host)
        locals[unit.id] = localSymbols(*unit.host);
      values.merge(unit.placeholders);
    }
  }
  return session.run(Phase::LinkFatbinary, [&](Action) {
    if (Error error = packForPatching(session, fatbinary, values, locals))
      return error;
    return appendToFile(optionValue(fatbinary.arguments, "--embedded-fatbin"),
                        marks + (hasLtoIr ? deviceLinkProofSource() : ""));
  });
}

} // namespace ptxopt
