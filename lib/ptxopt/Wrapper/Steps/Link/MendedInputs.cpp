#include "ptxopt/Wrapper/Steps/Link/MendedInputs.h"

#include "ptxopt/Binary/Archive.h"
#include "ptxopt/Binary/HostElf.h"
#include "ptxopt/Host/Emit/HostSource.h"
#include "ptxopt/Host/Match/RequestedSymbols.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/RecordSections.h"
#include "ptxopt/Support/InputFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <deque>

namespace ptxopt {

/// Adds those of `wanted` that the table defines for other files.
static Error addDefined(Expected<std::vector<ElfSymbol>> symbols, const llvm::StringSet<> &wanted,
                        llvm::StringSet<> &found) {
  for (const ElfSymbol &symbol : symbols ? ArrayRef(*symbols) : ArrayRef<ElfSymbol>())
    if (!symbol.isUndefined() && symbol.record.getBinding() != elf::STB_LOCAL &&
        wanted.contains(symbol.name))
      found.insert(symbol.name);
  return symbols.takeError();
}

std::string Rivals::standInSource() const {
  std::string lines = ".pushsection .rodata.ptxopt, \"a\"\n";
  for (StringRef name : inObjects.keys())
    if (!inLibraries.contains(name))
      lines += ".weak " + stringLiteral(name) + "\n" + stringLiteral(name) + ":\n";
  return assemblyStatement(lines + ".quad 0\n.popsection\n");
}

Expected<Rivals> findRivalsOfRequests(ArrayRef<std::string> inputs) {
  llvm::StringSet<> requested;
  Rivals rivals;
  auto addRequested = [&](const ElfFile &object, StringRef) -> Error {
    if (!hasRecords(object))
      return Error::success();
    auto names = findRequestedSymbols(object);
    return names ? addDefined(object.symbols(), *names, requested) : names.takeError();
  };
  for (const std::string &input : inputs)
    if (Error error = forEachObject(input, addRequested))
      return error;

  for (const std::string &input : requested.empty() ? ArrayRef<std::string>() : inputs) {
    if (Error error = forEachObject(input, [&](const ElfFile &object, StringRef) {
          return hasRecords(object) ? Error::success()
                                    : addDefined(object.symbols(), requested, rivals.inObjects);
        }))
      return error;
    forSharedLibrary(input, [&](const ElfFile &library, const ElfSection &exports) {
      // One with device code may have the same requests.
      if (!library.findSection(fatbinSection))
        llvm::consumeError(addDefined(library.symbols(exports), requested, rivals.inLibraries));
    });
  }
  return rivals;
}

llvm::StringSet<> findUnalignedFunctions(ArrayRef<UnitRecord> units, ArrayRef<ElfSymbol> linked) {
  llvm::StringSet<> pointedTo, unaligned;
  for (const UnitRecord &unit : units)
    if (!unit.keptPtx.empty()) {
      for (const HostFunction *function : unit.host->requestedFunctions())
        pointedTo.insert(function->symbol.name);
      for (const HostFunction &function : unit.host->functions)
        if (function.isAddressTaken)
          pointedTo.insert(function.symbol.name);
    }
  for (const ElfSymbol &symbol : linked)
    if (symbol.record.st_value % HostProgram::functionAlignment && pointedTo.contains(symbol.name))
      unaligned.insert(symbol.name);
  return unaligned;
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
  if (Error error = addDefined(object->symbols(), isUnit ? mends.yielded : mends.unaligned, names))
    return error;
  if (names.empty() || object->header().e_type != elf::ET_REL)
    return "";
  return isUnit ? withoutRequestedDefinitions(*object, names)
                : object->withCodeAlignment(HostProgram::functionAlignment);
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

Expected<std::map<std::string, std::string>>
writeMendedInputs(ArrayRef<std::string> inputs, const InputMends &mends,
                  const TemporaryDirectory &directory) {
  std::map<std::string, std::string> copies;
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

} // namespace ptxopt
