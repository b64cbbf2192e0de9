#include "ptxopt/Wrapper/Steps.h"

#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Wrapper/DeviceLinkStep.h"
#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/FrontEndSteps.h"
#include "ptxopt/Wrapper/HostSource.h"
#include "ptxopt/Wrapper/HostStep.h"
#include "ptxopt/Wrapper/Packing.h"
#include "ptxopt/Wrapper/Ptxas.h"
#include "ptxopt/Wrapper/PtxasCommand.h"
#include "ptxopt/Wrapper/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"

namespace fs = llvm::sys::fs;

namespace ptxopt {

static Error runAssembler(const Session &session, const Command &ptxas,
                          DiagnosticEngine &diagnostics) {
  if (StringRef cubin = optionValue(ptxas.arguments, "-o"); !cubin.empty())
    if (Error error = session.recordStep(cubin, ptxas))
      return error;
  if (session.settings().waitsForHost && !optionValue(ptxas.arguments, "-o").empty())
    for (const std::string &input : PtxasCommand(ptxas.arguments).inputs)
      if (fs::exists(session.noteFor(input, "step")))
        return Error::success();
  return assembleRewritten(ptxas, diagnostics, /*isLinkedByPtxopt=*/true,
                           session.settings().cacheDirectory);
}

static Error readInto(StringRef path, std::string &text) {
  auto file = readFile(path);
  if (file)
    text = (*file)->getBuffer().str();
  return file.takeError();
}

Expected<UnitRecord> describeUnit(const Session &session, const Command &fatbinary,
                                  std::vector<std::string> *ptxFiles) {
  UnitRecord record;
  record.passFlags = session.settings().passFlags.words();
  for (const std::string &word : splitWords(optionValue(fatbinary.arguments, "--cmdline")))
    record.ptxasOptions.push_back(word);

  std::vector<std::string> paths;
  for (StringRef image : fatbinary.arguments) {
    // --image3=kind=elf,sm=90,file=PATH
    if (!image.consume_front("--image3=kind="))
      continue;
    bool isPtx = image.starts_with("ptx");
    std::string path = image.split(",file=").second.str();
    if (!isPtx) {
      Expected<Command> ptxas = session.stepThatWrites(path);
      if (!ptxas)
        return ptxas.takeError();
      path = llvm::join(PtxasCommand(ptxas->arguments).inputs, "");
    }
    if (!llvm::is_contained(paths, path))
      paths.push_back(path);
    record.images.push_back({isPtx, ("sm_" + image.split(",sm=").second.split(',').first).str(),
                             size_t(llvm::find(paths, path) - paths.begin())});
  }

  for (const std::string &path : paths) {
    Expected<Command> cicc = session.stepThatWrites(path);
    if (!cicc)
      return cicc.takeError();
    record.name = sourceOf(*cicc);
    if (Error error = readInto(optionValue(cicc->arguments, "--module_id_file_name"), record.id))
      return error;
    if (Error error = readInto(session.noteFor(path, "original"), record.ptx.emplace_back()))
      return error;
  }
  if (!session.settings().isRelocatable)
    record.id += "_" + llvm::utohexstr(llvm::xxh3_64bits(packStrings(record.ptx)));
  if (ptxFiles)
    *ptxFiles = std::move(paths);
  return record;
}

static Error runPacker(const Session &session, const Command &fatbinary) {
  StringRef source = optionValue(fatbinary.arguments, "--embedded-fatbin");
  if (!source.empty() && llvm::is_contained(fatbinary.arguments, "-link"))
    return packDeviceLink(session, fatbinary);
  // PTX that the user gave has no host side.
  StringRef name = llvm::sys::path::filename(source);
  if (source.empty() || !fs::exists(session.noteFor(name, "step")))
    return becomeTool(fatbinary);
  if (session.settings().waitsForHost)
    return session.recordStep(name, fatbinary);
  if (!session.settings().isRelocatable)
    return becomeTool(fatbinary);
  if (Error error = runTool(fatbinary))
    return error;
  Expected<UnitRecord> record = describeUnit(session, fatbinary);
  if (!record)
    return record.takeError();
  Expected<std::string> text = record->embeddingSource();
  return text ? appendToFile(source, *text) : text.takeError();
}

static Error standIn(const Session &session, StringRef tool, const Command &command,
                     DiagnosticEngine &diagnostics) {
  if (tool == "cicc")
    return runCicc(session, command, diagnostics);
  if (tool == "cudafe++")
    return runCudafe(session, command);
  if (tool == "ptxas")
    return runAssembler(session, command, diagnostics);
  if (tool == "fatbinary")
    return runPacker(session, command);
  if (tool == "nvlink")
    return runDeviceLink(session, command, diagnostics);
  return runHostCompiler(session, command, diagnostics);
}

Error runStep(StringRef tool, ArrayRef<std::string> arguments, DiagnosticEngine &diagnostics) {
  Expected<Session> session = Session::join();
  if (!session)
    return session.takeError();
  Command command{{}, arguments.vec()};
  if (Error error = session->findTool(tool).moveInto(command.program))
    return error;
  Error error = standIn(*session, tool, command, diagnostics);
  // The failure may be that the output is also an input.
  if (StringRef output = optionValue(arguments, "-o"); error && llvm::count(arguments, output) < 2)
    error = llvm::joinErrors(std::move(error), removeOutput(output));
  return error;
}

} // namespace ptxopt
