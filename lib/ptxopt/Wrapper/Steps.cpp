#include "ptxopt/Wrapper/Steps.h"

#include "ptxopt/IR/Printer.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Wrapper/DeviceLinkStep.h"
#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/HostSource.h"
#include "ptxopt/Wrapper/KeptFunctions.h"
#include "ptxopt/Wrapper/Ptxas.h"
#include "ptxopt/Wrapper/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"

namespace fs = llvm::sys::fs;

namespace ptxopt {

static Expected<std::unique_ptr<Module>> readPtxFile(StringRef path, StringRef name) {
  auto text = readFile(path);
  if (!text)
    return text.takeError();
  return readPtx(llvm::MemoryBuffer::getMemBufferCopy((*text)->getBuffer(), name));
}

static Error writeModule(StringRef path, const Module &module) {
  return writeFile(path, [&](raw_ostream &os) { printModule(module, os); });
}

Expected<bool> rewriteFile(StringRef input, StringRef name, StringRef output,
                           const RewriteOptions &options, DiagnosticEngine &diagnostics) {
  auto module = readPtxFile(input, name);
  if (!module)
    return module.takeError();
  Expected<bool> changed = runPipeline(options.pipeline, **module, options, diagnostics);
  if (changed && *changed)
    if (Error error = writeModule(output, **module))
      return error;
  return changed;
}

static StringRef sourceOf(const Command &cicc) {
  return optionValue(cicc.arguments, "--orig_src_file_name");
}

/// Compiles so that the PTX also has the functions that only the host names.
static Error compileKeepingFunctions(const Session &session, const Command &cicc,
                                     DiagnosticEngine &diagnostics) {
  Location source{sourceOf(cicc).str()};
  StringRef ptx = optionValue(cicc.arguments, "-o");
  SourceEdits edits{.keepFunctions = true};
  Expected<std::string> messages = compileEdited(session, cicc, edits);
  if (!messages || !messages->empty()) {
    // The user is shown only messages about the source as it was written.
    llvm::consumeError(messages.takeError());
    if (Error error = runTool(cicc))
      return error;
    Command quiet = cicc;
    quiet.arguments.insert(quiet.arguments.begin(), "-w");
    if (Expected<std::string> retry = compileEdited(session, quiet, edits); !retry) {
      diagnostics.warn(source, "device functions that only host code names are not kept, since "
                               "some do not compile for the device: " +
                                   toString(retry.takeError()));
      return runToolQuietly(cicc).takeError();
    }
  }
  if (!session.settings().isWholeProgram)
    return Error::success();

  auto module = readPtxFile(ptx, ptx);
  if (!module)
    return module.takeError();
  std::vector<std::string> dropped = dropUnresolvedFunctions(**module);
  for (const std::string &name : dropped)
    diagnostics.warn(source, "'" + demangle(name) +
                                 "' is not kept, since it needs a function of another unit; "
                                 "build with -rdc=true");
  return dropped.empty() ? Error::success() : writeModule(ptx, **module);
}

static Error runFrontEnd(const Session &session, const Command &cicc,
                         DiagnosticEngine &diagnostics) {
  Expected<RewriteOptions> options = session.settings().unitOptions();
  if (!options)
    return options.takeError();
  StringRef ptx = optionValue(cicc.arguments, "-o");
  if (Error error = options->pipeline.contains("expose-fnaddr")
                        ? compileKeepingFunctions(session, cicc, diagnostics)
                        : runTool(cicc))
    return error;
  for (StringRef file : {ptx, optionValue(cicc.arguments, "--include_file_name")})
    if (Error error = session.recordStep(file, cicc))
      return error;
  if (std::error_code failure = fs::copy_file(ptx, session.noteFor(ptx, "original")))
    return llvm::createFileError(ptx, failure);
  return rewriteFile(ptx, (sourceOf(cicc) + ".ptx").str(), ptx, *options, diagnostics).takeError();
}

static Error runAssembler(const Session &session, const Command &ptxas,
                          DiagnosticEngine &diagnostics) {
  if (StringRef cubin = optionValue(ptxas.arguments, "-o"); !cubin.empty())
    if (Error error = session.recordStep(cubin, ptxas))
      return error;
  return assembleRewritten(ptxas, diagnostics, /*isLinkedByPtxopt=*/true);
}

static Error readInto(StringRef path, std::string &text) {
  auto file = readFile(path);
  if (file)
    text = (*file)->getBuffer().str();
  return file.takeError();
}

Expected<UnitRecord> describeUnit(const Session &session, const Command &fatbinary) {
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
  return record;
}

/// It may also pack a device link, or PTX that the user gave.
static bool packsCompiledUnit(const Session &session, const Command &fatbinary) {
  StringRef source = optionValue(fatbinary.arguments, "--embedded-fatbin");
  return !source.empty() && fs::exists(session.noteFor(llvm::sys::path::filename(source), "step"));
}

static Error runPacker(const Session &session, const Command &fatbinary) {
  StringRef source = optionValue(fatbinary.arguments, "--embedded-fatbin");
  if (!session.settings().isRelocatable || !packsCompiledUnit(session, fatbinary))
    return becomeTool(fatbinary);
  if (Error error = runTool(fatbinary))
    return error;
  Expected<UnitRecord> record = describeUnit(session, fatbinary);
  if (!record)
    return record.takeError();
  Expected<std::string> text = record->embeddingSource();
  return text ? appendToFile(source, *text) : text.takeError();
}

Error runStep(StringRef tool, ArrayRef<std::string> arguments, DiagnosticEngine &diagnostics) {
  Expected<Session> session = Session::join();
  if (!session)
    return session.takeError();
  Command command{{}, arguments.vec()};
  if (Error error = session->findTool(tool).moveInto(command.program))
    return error;
  if (tool == "cicc")
    return runFrontEnd(*session, command, diagnostics);
  if (tool == "ptxas")
    return runAssembler(*session, command, diagnostics);
  if (tool == "fatbinary")
    return runPacker(*session, command);
  return runDeviceLink(*session, command, diagnostics);
}

} // namespace ptxopt
