#include "ptxopt/Wrapper/Steps/Compile/FrontEndSteps.h"

#include "ptxopt/Host/Source/Instances.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Program/Units/KeptFunctions.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Steps/Compile/KeptCompile.h"
#include "ptxopt/Wrapper/Steps/Compile/TypeOperatorCompile.h"
#include "ptxopt/Wrapper/Steps/Compile/UnitTypes.h"

#include "llvm/ADT/StringExtras.h"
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
                           const Session::Settings &settings, DiagnosticEngine &diagnostics,
                           const Command *cicc) {
  Expected<RewriteOptions> options = settings.unitOptions();
  if (!options)
    return options.takeError();
  auto module = readPtxFile(input, name);
  if (!module)
    return module.takeError();
  settings.prepare(*options, (*module)->architecture());
  if (cicc)
    useHierarchies(*cicc, *options);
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

/// Compiles so that the PTX also has the functions that only the host names.
static Error compileKeepingFunctions(const Session &session, const Command &cicc,
                                     DiagnosticEngine &diagnostics) {
  auto text = readFrontEndInput(cicc);
  if (!text)
    return text.takeError();
  SourceTokens tokens((*text)->getBuffer());
  SourceEditor editor(tokens);
  Expected<Additions> additions = replaceTypeOperators(session, cicc, tokens);
  if (!additions)
    return additions.takeError();
  editor.addAlways(std::move(*additions));
  Expected<KeptPtx> kept = compileKeeping(session, cicc, editor, {{.keepFunctions = true}});
  if (!kept)
    return kept.takeError();
  Location source{sourceOf(cicc).str()};
  if (!kept->problem.empty())
    diagnostics.warn(source, "device functions that only host code names are not kept, since "
                             "some do not compile for the device: " +
                                 kept->problem);

  StringRef ptx = optionValue(cicc.arguments, "-o");
  auto module = readPtxFile(ptx, (sourceOf(cicc) + ".ptx").str());
  if (!module)
    return module.takeError();
  bool changed = dropOversizedFunctions(**module);
  if (session.settings().isWholeProgram)
    for (const std::string &name : dropUnresolvedFunctions(**module)) {
      diagnostics.warn(source, "'" + demangle(name) +
                                   "' is not kept, since it needs a function of another unit; "
                                   "build with -rdc=true");
      changed = true;
    }
  return changed ? writeModule(ptx, **module) : Error::success();
}

std::string originalPtxOf(const Session &session, StringRef ptx) {
  return session.fileFor(ptx, "original.ptx");
}

static Error copyContents(StringRef from, StringRef to) {
  auto text = readFile(from);
  return text ? writeFile(to, (*text)->getBuffer()) : text.takeError();
}

/// Makes the command write only PTX. Returns the file of LTO IR that it wrote, if any.
static std::string takeLtoOutput(const Session &session, Command &cicc) {
  std::vector<std::string> &words = cicc.arguments;
  if (auto option = llvm::find(words, "-olto"); words.end() - option > 1) {
    std::string output = option[1];
    words.erase(option, option + 2);
    return output;
  }
  if (!llvm::is_contained(words, "-lto"))
    return {};
  llvm::erase(words, "-lto");
  std::string output = optionValue(words, "-o").str();
  setOptionValue(words, "-o", session.fileFor(output, "ptx"));
  return output;
}

Error runCicc(const Session &session, Command cicc, DiagnosticEngine &diagnostics) {
  std::string ltoOutput = takeLtoOutput(session, cicc);
  // The passes learn the classes from the last of these, which nvcc does not ask for with -ptx.
  for (StringRef option : {"--gen_c_file_name", "--stub_file_name", "--gen_device_file_name"})
    if (optionValue(cicc.arguments, option).empty())
      setOptionValue(cicc.arguments, option,
                     session.fileFor(optionValue(cicc.arguments, "-o"), option.drop_front(2)));
  // The output may be the user's, and so never holds PTX that the passes have yet to see.
  StringRef ptx = optionValue(cicc.arguments, "-o");
  std::string original = originalPtxOf(session, ptx);
  Command aside = cicc;
  setOptionValue(aside.arguments, "-o", original);
  if (!ltoOutput.empty())
    setOptionValue(aside.arguments, "-olto", ltoOutput);
  for (StringRef file : {ptx, StringRef(ltoOutput), fatbinSourceOf(cicc),
                         optionValue(cicc.arguments, "--stub_file_name")})
    if (Error error = file.empty() ? Error::success() : session.recordStep(file, cicc))
      return error;

  return session.run(Phase::Cicc, [&](Action action) -> Error {
    switch (action) {
    case Action::CompileDeviceSide:
      return compileWithTypeOperators(session, aside);
    case Action::CompileKeepingFunctions:
      return compileKeepingFunctions(session, aside, diagnostics);
    case Action::RunPasses: {
      Expected<bool> changed = rewriteFile(original, (sourceOf(cicc) + ".ptx").str(), ptx,
                                           session.settings(), diagnostics, &cicc);
      return !changed || *changed ? changed.takeError() : copyContents(original, ptx);
    }
    case Action::Postpone:
      return llvm::joinErrors(session.awaitHostStep(fatbinSourceOf(cicc)),
                              copyContents(original, ptx));
    default:
      return misplaced(action);
    }
  });
}

static Error setModuleId(Command &cudafe, StringRef id) {
  llvm::erase(cudafe.arguments, "--gen_module_id_file");
  return writeFile(optionValue(cudafe.arguments, "--module_id_file_name"), id);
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
  return setModuleId(cudafe, "_" + llvm::utohexstr(hash) + "_" + name);
}

Error runCudafe(const Session &session, Command cudafe) {
  if (const char *id = std::getenv(moduleIdVariable))
    if (Error error = setModuleId(cudafe, id))
      return error;
  return session.run(Phase::Cudafe, [&](Action action) -> Error {
    if (action == Action::NameUnit)
      return chooseModuleId(cudafe);
    if (Error error =
            session.recordStep(optionValue(cudafe.arguments, "--gen_c_file_name"), cudafe))
      return error;
    return becomeTool(cudafe);
  });
}

} // namespace ptxopt
