#include "ptxopt/Wrapper/Steps/Link/MendedInputs.h"

#include "ptxopt/Binary/Archive.h"
#include "ptxopt/Binary/HostElf.h"
#include "ptxopt/Host/Emit/HostSource.h"
#include "ptxopt/Host/Match/RequestedSymbols.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/RecordSections.h"
#include "ptxopt/Support/InputFile.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <deque>

namespace ptxopt {
namespace {

struct InputMends {
  llvm::StringSet<> yielded, aligned;
};

} // namespace

/// Adds those of `wanted` that the table defines for other files.
static Error addDefined(Expected<std::vector<ElfSymbol>> symbols, const llvm::StringSet<> &wanted,
                        llvm::StringSet<> &found) {
  for (const ElfSymbol &symbol : symbols ? ArrayRef(*symbols) : ArrayRef<ElfSymbol>())
    if (!symbol.isUndefined() && symbol.record.getBinding() != elf::STB_LOCAL &&
        wanted.contains(symbol.name))
      found.insert(symbol.name);
  return symbols.takeError();
}

static llvm::StringSet<> findPointedTo(ArrayRef<UnitRecord> units) {
  llvm::StringSet<> names;
  for (const UnitRecord &unit : units)
    if (!unit.keptPtx.empty()) {
      for (const HostFunction *function : unit.host->requestedFunctions())
        names.insert(function->symbol.name);
      for (const HostFunction &function : unit.host->functions)
        if (function.isAddressTaken)
          names.insert(function.symbol.name);
    }
  return names;
}

static Expected<llvm::StringSet<>> findRequested(ArrayRef<std::string> inputs) {
  llvm::StringSet<> requested;
  auto add = [&](const ElfFile &object, StringRef) -> Error {
    if (!hasRecords(object))
      return Error::success();
    auto names = findRequestedSymbols(object);
    return names ? addDefined(object.symbols(), *names, requested) : names.takeError();
  };
  for (const std::string &input : inputs)
    if (Error error = forEachObject(input, add))
      return error;
  return requested;
}

static Expected<llvm::StringSet<>> findInPlainObjects(ArrayRef<std::string> inputs,
                                                      const llvm::StringSet<> &wanted) {
  llvm::StringSet<> found;
  auto add = [&](const ElfFile &object, StringRef) {
    return wanted.empty() || hasRecords(object) ? Error::success()
                                                : addDefined(object.symbols(), wanted, found);
  };
  for (const std::string &input : inputs)
    if (Error error = forEachObject(input, add))
      return error;
  return found;
}

/// `--as-needed` drops some libraries, and one with device code may have the same requests.
static Expected<llvm::StringSet<>> findInPlainLibraries(ArrayRef<std::string> inputs,
                                                        const ElfFile &trial,
                                                        const llvm::StringSet<> &wanted) {
  auto needed = trial.dynamicNames(elf::DT_NEEDED);
  if (!needed)
    return needed.takeError();
  llvm::StringSet<> found;
  for (const std::string &input : wanted.empty() ? ArrayRef<std::string>() : inputs)
    forSharedLibrary(input, [&](const ElfFile &library, const ElfSection &exports) {
      auto own = llvm::expectedToStdOptional(library.dynamicNames(elf::DT_SONAME));
      auto isIt = [&](StringRef name) {
        return llvm::sys::path::filename(name) ==
               llvm::sys::path::filename(own && !own->empty() ? own->front() : StringRef(input));
      };
      if (llvm::any_of(*needed, isIt) && !library.findSection(fatbinSection))
        llvm::consumeError(addDefined(library.symbols(exports), wanted, found));
    });
  return found;
}

/// C++ with empty weak definitions, so that a link ends even if nothing else has these names.
static std::string standInSource(const llvm::StringSet<> &names) {
  std::string lines = ".pushsection .rodata.ptxopt, \"a\"\n";
  for (StringRef name : names.keys())
    lines += ".weak " + stringLiteral(name) + "\n" + stringLiteral(name) + ":\n";
  return assemblyStatement(lines + ".quad 0\n.popsection\n");
}

/// Empty if it stays as it is, as does all that is not an object.
static Expected<std::string> mendObject(StringRef bytes, const InputMends &mends) {
  if (!ElfFile::hasMagic(bytes))
    return "";
  Expected<ElfFile> object = ElfFile::parse(bytes);
  if (!object)
    return object.takeError();
  bool isUnit = hasRecords(*object);
  llvm::StringSet<> names;
  if (Error error = addDefined(object->symbols(), isUnit ? mends.yielded : mends.aligned, names))
    return error;
  if (names.empty() || object->header().e_type != elf::ET_REL)
    return "";
  if (isUnit)
    return withoutRequestedDefinitions(*object, names);
  std::string aligned = object->withCodeAlignment(HostProgram::functionAlignment);
  return aligned == bytes ? "" : aligned;
}

static Expected<std::string> mendFile(StringRef bytes, const InputMends &mends) {
  if (!Archive::hasMagic(bytes) || Archive::isThin(bytes))
    return mendObject(bytes, mends);
  Expected<Archive> archive = Archive::parse(bytes);
  if (!archive)
    return archive.takeError();
  std::deque<std::string> mended;
  std::vector<Replacement> replacements;
  for (const ArchiveMember &member : archive->members()) {
    if (Error error = mendObject(member.contents, mends).moveInto(mended.emplace_back()))
      return error;
    if (!mended.back().empty())
      replacements.push_back({member.contents, mended.back()});
  }
  return replacements.empty() ? "" : archive->replace(replacements);
}

static Expected<InputCopies> writeCopies(ArrayRef<std::string> inputs, const InputMends &mends,
                                         const TemporaryDirectory &directory) {
  InputCopies copies;
  for (auto [index, input] : llvm::enumerate(inputs)) {
    if (!llvm::sys::fs::is_regular_file(input))
      continue;
    auto file = readFile(input);
    auto mended = file ? mendFile((*file)->getBuffer(), mends) : file.takeError();
    if (!mended)
      return mended.takeError();
    if (mended->empty())
      continue;
    // Options such as --exclude-libs know a library by its file's name.
    std::string folder = "input-" + std::to_string(index);
    if (std::error_code code = llvm::sys::fs::create_directory(directory.pathOf(folder)))
      return llvm::createFileError(directory.pathOf(folder), code);
    if (Error error = directory.write(folder + "/" + llvm::sys::path::filename(input), *mended)
                          .moveInto(copies[input]))
      return error;
  }
  return copies;
}

Error mendInputs(ArrayRef<std::string> inputs, ArrayRef<UnitRecord> units, const ElfFile &trial,
                 const TemporaryDirectory &directory, TrialLinker linkAgain) {
  InputMends mends{{}, findPointedTo(units)};
  auto requested = findRequested(inputs);
  auto rivals = requested ? findInPlainObjects(inputs, *requested) : requested.takeError();
  if (!rivals)
    return rivals.takeError();
  // A library's function may be unaligned, or share its address with another.
  for (StringRef name : mends.aligned.keys())
    requested->erase(name);
  if (Error error = findInPlainLibraries(inputs, trial, *requested).moveInto(mends.yielded))
    return error;
  for (StringRef name : mends.yielded.keys())
    rivals->erase(name);

  // A rival may lie in a member that the link does not take. Its stand-in then has no size.
  if (!rivals->empty()) {
    auto copies = writeCopies(inputs, {*rivals, {}}, directory);
    auto symbols = copies ? linkAgain(*copies, standInSource(*rivals)) : copies.takeError();
    if (!symbols)
      return symbols.takeError();
    for (const ElfSymbol &symbol : *symbols)
      if (symbol.record.st_size && rivals->contains(symbol.name))
        mends.yielded.insert(symbol.name);
  } else if (mends.yielded.empty() && mends.aligned.empty()) {
    return Error::success();
  }
  Expected<InputCopies> copies = writeCopies(inputs, mends, directory);
  if (!copies || (copies->empty() && rivals->empty()))
    return copies.takeError();
  return linkAgain(*copies, "").takeError();
}

} // namespace ptxopt
