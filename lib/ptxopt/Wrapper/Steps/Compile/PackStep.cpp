#include "ptxopt/Wrapper/Steps/Compile/PackStep.h"

#include "ptxopt/Host/Emit/HostSource.h"
#include "ptxopt/Host/Emit/Registration.h"
#include "ptxopt/Program/Units/RecordSections.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Command/PtxasCommand.h"
#include "ptxopt/Wrapper/Steps/Compile/FrontEnd.h"
#include "ptxopt/Wrapper/Steps/Compile/FrontEndSteps.h"
#include "ptxopt/Wrapper/Steps/Compile/UnitTypes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

namespace ptxopt {

static Error readInto(StringRef path, std::string &text) {
  auto file = readFile(path);
  if (file)
    text = (*file)->getBuffer().str();
  return file.takeError();
}

static std::string digestOf(ArrayRef<std::string> texts) {
  std::string all;
  for (const std::string &text : texts)
    all.append(std::to_string(text.size())).append(":").append(text);
  return llvm::utohexstr(llvm::xxh3_64bits(all));
}

Expected<UnitRecord> describeUnit(const Session &session, const Command &fatbinary,
                                  std::vector<std::string> &paths) {
  UnitRecord record;
  record.passFlags = session.settings().passFlags.words();
  for (const std::string &word : splitWords(optionValue(fatbinary.arguments, "--cmdline")))
    record.ptxasOptions.push_back(word);
  if (session.settings().plan.isRelocatable && !record.isRelocatable())
    record.ptxasOptions.emplace_back("-c");

  for (StringRef image : fatbinary.arguments) {
    // --image3=kind=elf,sm=90,file=PATH
    if (!image.consume_front("--image3=kind="))
      continue;
    bool isPtx = image.starts_with("ptx");
    std::string path = image.split(",file=").second.str();
    if (!isPtx) {
      Expected<Command> step = session.stepThatWrites(path);
      if (!step)
        return step.takeError();
      // LTO IR becomes a cubin at the link.
      path = image.starts_with("nvvm") ? optionValue(step->arguments, "-o").str()
                                       : llvm::join(PtxasCommand(step->arguments).inputs, "");
    }
    record.hasLtoIr |= image.starts_with("nvvm");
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
    if (Error error = readInto(originalPtxOf(session, path), record.ptx.emplace_back()))
      return error;
  }
  // nvcc's id starts with a hash of the source's path, which would show in the program. The rest
  // names the file and its first external symbol.
  if (!session.settings().plan.hasDeviceLink)
    record.id =
        ("_" + StringRef(record.id).substr(1).split('_').second + "_" + digestOf(record.ptx)).str();
  return record;
}

Error addRewrittenPtx(const Session &session, ArrayRef<std::string> ptxFiles, UnitRecord &record) {
  if (session.settings().plan.isRelocatable)
    for (const std::string &path : ptxFiles)
      if (Error error = readInto(path, record.rewrittenPtx.emplace_back()))
        return error;
  return Error::success();
}

static Error recordUnit(const Session &session, const Command &fatbinary, StringRef source) {
  std::vector<std::string> ptxFiles;
  Expected<UnitRecord> record = describeUnit(session, fatbinary, ptxFiles);
  if (!record)
    return record.takeError();
  if (Error error = addRewrittenPtx(session, ptxFiles, *record))
    return error;
  if (Error error = addTypesForDeviceLink(session, ptxFiles, *record))
    return error;
  Expected<std::string> text = recordSource(*record);
  if (!text)
    return text.takeError();
  return appendToFile(source, *text + (record->hasLtoIr ? deviceLinkDemandSource() : ""));
}

Error runPacker(const Session &session, const Command &fatbinary) {
  StringRef source = optionValue(fatbinary.arguments, "--embedded-fatbin");
  StringRef name = llvm::sys::path::filename(source);
  // PTX that the user gave has no host side.
  if (source.empty() || !session.hasStepThatWrites(name))
    return becomeTool(fatbinary);
  return session.run(Phase::Fatbinary, [&](Action action) {
    switch (action) {
    case Action::Postpone:
      return session.recordStep(name, fatbinary);
    case Action::Pack:
      return runTool(fatbinary);
    case Action::RecordUnit:
      return recordUnit(session, fatbinary, source);
    default:
      return misplaced(action);
    }
  });
}

} // namespace ptxopt
