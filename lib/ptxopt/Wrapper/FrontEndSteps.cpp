#include "ptxopt/Wrapper/FrontEndSteps.h"

#include "ptxopt/IR/Printer.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/KeptFunctions.h"
#include "ptxopt/Wrapper/SourceEdits.h"
#include "ptxopt/Wrapper/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"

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
                           const Session::Settings &settings, DiagnosticEngine &diagnostics) {
  Expected<RewriteOptions> options = settings.unitOptions();
  if (!options)
    return options.takeError();
  auto module = readPtxFile(input, name);
  if (!module)
    return module.takeError();
  settings.prepare(*options, (*module)->architecture());
  auto rewritten = rewriteModule(std::move(*module), /*isLinked=*/false, *options, diagnostics);
  if (!rewritten)
    return rewritten.takeError();
  if (rewritten->changed)
    if (Error error = writeModule(output, *rewritten->module))
      return error;
  return rewritten->changed;
}

StringRef fatbinSourceOf(const Command &cicc) {
  return optionValue(cicc.arguments, "--include_file_name");
}

StringRef sourceOf(const Command &frontEnd) {
  return optionValue(frontEnd.arguments, "--orig_src_file_name");
}

/// The preprocessed source that a command of cicc or cudafe++ reads.
static Expected<std::string &> frontEndInput(Command &frontEnd) {
  for (std::string &argument : llvm::reverse(frontEnd.arguments))
    if (StringRef(argument).ends_with(".ii"))
      return argument;
  return makeError("cannot find the input of '" + frontEnd.program +
                   "'; this version of nvcc is not supported");
}

static Expected<std::unique_ptr<llvm::MemoryBuffer>> readFrontEndInput(Command &frontEnd) {
  Expected<std::string &> input = frontEndInput(frontEnd);
  return input ? readFile(*input) : input.takeError();
}

/// Runs cicc or cudafe++ on edited source. What it printed is the result, and is not shown. If the
/// source does not compile that way, the error says why.
static Expected<std::string> compileEdited(const Session &session, Command cicc,
                                           const SourceEdits &edits) {
  Expected<std::string &> input = frontEndInput(cicc);
  if (!input)
    return input.takeError();
  auto source = readFile(*input);
  if (!source)
    return source.takeError();
  *input = session.noteFor(*input, "ii");
  if (Error error = writeFile(*input, editSource((*source)->getBuffer(), edits)))
    return error;

  // When cicc fails it leaves a file, which nvcc removes only if it has the usual name.
  cicc.environment.emplace_back("TMPDIR", llvm::sys::path::parent_path(*input));
  cicc.capture = true;
  Expected<ProcessResult> result = runProcess(cicc);
  if (!result)
    return result.takeError();
  if (!result->status)
    return result->out + result->err;
  for (StringRef line : llvm::split(result->err, '\n'))
    if (line.contains("error") || line.contains("Error"))
      return makeError(line);
  return makeError("cicc failed with exit status " + Twine(result->status));
}

/// cicc refuses a flag that is given twice.
static void addFlag(Command &frontEnd, StringRef flag) {
  if (!llvm::is_contained(frontEnd.arguments, flag))
    frontEnd.arguments.insert(frontEnd.arguments.begin(), flag.str());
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
    addFlag(quiet, "-w");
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

static Error copyFile(StringRef from, StringRef to) {
  std::error_code failure = llvm::sys::fs::copy_file(from, to);
  return failure ? llvm::createFileError(from, failure) : Error::success();
}

/// Each asks for less than the one before.
static std::vector<SourceEdits> editsToTry(bool isPortable) {
  SourceEdits most{.keepFunctions = true, .keepLambdas = true, .labelLambdas = true};
  std::vector<SourceEdits> attempts = {
      most, {.keepFunctions = true}, {.keepLambdas = true, .labelLambdas = true}, {}};
  if (isPortable)
    for (auto more : {&SourceEdits::keepDestructors, &SourceEdits::keepDeleters,
                      &SourceEdits::inSystemHeaders}) {
      most.*more = true;
      attempts.insert(attempts.begin(), most);
    }
  return attempts;
}

/// Compiles once more, to PTX that no step of nvcc reads, with all that host code could name.
static Error compileKeptCopy(const Session &session, const Command &cicc, bool isPortable,
                             DiagnosticEngine &diagnostics) {
  StringRef ptx = optionValue(cicc.arguments, "-o");
  Command copy = cicc;
  setOptionValue(copy.arguments, "-o", session.noteFor(ptx, "kept"));
  for (StringRef output : {"--gen_c_file_name", "--stub_file_name", "--gen_device_file_name"})
    setOptionValue(copy.arguments, output, session.noteFor(ptx, output.drop_front(2)));
  llvm::erase(copy.arguments, "--gen_module_id_file");
  addFlag(copy, "-w");
  addFlag(copy, "--keep-device-functions");

  std::string problem;
  for (const SourceEdits &edits : editsToTry(isPortable)) {
    Expected<std::string> result = compileEdited(session, copy, edits);
    if (result)
      break;
    std::string message = toString(result.takeError());
    // Few programs need deleters or what lies in system headers, and the user cannot mend either.
    if (problem.empty() && !edits.keepDeleters)
      problem = message;
    if (Error error = copyFile(ptx, session.noteFor(ptx, "kept")))
      return error;
  }
  if (isPortable && !problem.empty())
    diagnostics.warn({sourceOf(cicc).str()},
                     "some device functions that only host code names cannot be kept, and a call "
                     "of one will stop its kernel: " +
                         problem);
  return Error::success();
}

Error runCicc(const Session &session, const Command &cicc, DiagnosticEngine &diagnostics) {
  Expected<RewriteOptions> options = session.settings().unitOptions();
  if (!options)
    return options.takeError();
  StringRef ptx = optionValue(cicc.arguments, "-o");
  if (Error error = options->pipeline.contains("expose-fnaddr")
                        ? compileKeepingFunctions(session, cicc, diagnostics)
                        : runTool(cicc))
    return error;
  for (StringRef file :
       {ptx, fatbinSourceOf(cicc), optionValue(cicc.arguments, "--stub_file_name")})
    if (Error error = session.recordStep(file, cicc))
      return error;
  if (Error error = copyFile(ptx, session.noteFor(ptx, "original")))
    return error;
  if (session.settings().waitsForHost)
    return compileKeptCopy(session, cicc, options->pipeline.contains("portable-calls"),
                           diagnostics);
  return rewriteFile(ptx, (sourceOf(cicc) + ".ptx").str(), ptx, session.settings(), diagnostics)
      .takeError();
}

/// A unit's id is part of its file-local names. cudafe++ takes it from the first external
/// definition, but under -rdc Runtime/unit.h needs it before that, and it would be random.
static Error chooseModuleId(Command &cudafe) {
  if (!llvm::is_contained(cudafe.arguments, "--gen_module_id_file"))
    return Error::success();
  auto source = readFrontEndInput(cudafe);
  if (!source)
    return source.takeError();
  std::string name = llvm::sys::path::filename(sourceOf(cudafe)).str();
  std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
  uint64_t hash = llvm::xxh3_64bits((*source)->getBuffer()) ^
                  llvm::xxh3_64bits(optionValue(cudafe.arguments, "--orig_src_path_name"));
  llvm::erase(cudafe.arguments, "--gen_module_id_file");
  return writeFile(optionValue(cudafe.arguments, "--module_id_file_name"),
                   "_" + llvm::utohexstr(hash) + "_" + name);
}

Error runCudafe(const Session &session, Command cudafe) {
  Expected<RewriteOptions> options = session.settings().unitOptions();
  if (!options)
    return options.takeError();
  if (session.settings().isRelocatable && options->pipeline.contains("expose-fnaddr"))
    if (Error error = chooseModuleId(cudafe))
      return error;
  if (!session.settings().waitsForHost)
    return becomeTool(cudafe);

  // The user is shown only messages about the source as it was written.
  if (Error error = runTool(cudafe))
    return error;
  Command quiet = cudafe;
  auto source = readFrontEndInput(quiet);
  if (!source)
    return source.takeError();
  SourceEdits edits{.labelLambdas = true};
  if (editSource((*source)->getBuffer(), edits) == (*source)->getBuffer())
    return Error::success();
  // The device side may be reading the module's id by now.
  llvm::erase(quiet.arguments, "--gen_module_id_file");
  addFlag(quiet, "-w");
  // With no labels no lambda is matched, and a call of one stops with a message.
  if (llvm::errorToBool(compileEdited(session, quiet, edits).takeError()))
    return runToolQuietly(quiet).takeError();
  return Error::success();
}

} // namespace ptxopt
