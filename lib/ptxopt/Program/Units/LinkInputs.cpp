#include "ptxopt/Program/Units/LinkInputs.h"

#include "ptxopt/Binary/Archive.h"
#include "ptxopt/Program/Units/RecordSections.h"
#include "ptxopt/Support/InputFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

std::vector<std::string> resolveLinkInputs(std::vector<std::string> files,
                                           ArrayRef<std::string> libraries,
                                           ArrayRef<std::string> directories) {
  std::vector<std::string> searched = directories.vec();
  for (StringRef directory : llvm::split(StringRef(std::getenv("LIBRARY_PATH")), ':'))
    if (!directory.empty())
      searched.push_back(directory.str());
  // Linkers search these by themselves.
  searched.insert(searched.end(), {"/usr/local/lib64", "/usr/local/lib", "/usr/lib64", "/usr/lib"});

  for (StringRef library : libraries) {
    std::string name = library.consume_front(":") ? library.str() : ("lib" + library + ".a").str();
    for (StringRef directory : searched)
      if (std::string file = (directory + "/" + name).str(); llvm::sys::fs::exists(file)) {
        files.push_back(file);
        break;
      }
  }
  return files;
}

static Error visitObject(StringRef bytes, StringRef name,
                         function_ref<Error(const ElfFile &, StringRef)> visit) {
  if (!ElfFile::hasMagic(bytes))
    return Error::success();
  Expected<ElfFile> file = ElfFile::parse(bytes);
  if (!file)
    return file.takeError();
  bool isHostObject =
      file->header().e_type == elf::ET_REL && file->header().e_machine != elf::EM_CUDA;
  return isHostObject ? visit(*file, name) : Error::success();
}

Error withObject(StringRef path, function_ref<Error(const ElfFile &)> visit) {
  auto bytes = readFile(path);
  if (!bytes)
    return bytes.takeError();
  Expected<ElfFile> elf = ElfFile::parse((*bytes)->getBuffer());
  return elf ? visit(*elf) : elf.takeError();
}

Error forEachObject(StringRef path, function_ref<Error(const ElfFile &, StringRef)> visit) {
  if (!llvm::sys::fs::is_regular_file(path))
    return Error::success();
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file)
    return llvm::createFileError(path, file.getError());
  StringRef bytes = (*file)->getBuffer();
  if (!Archive::hasMagic(bytes))
    return visitObject(bytes, path, visit);
  return Archive::forEachMember(**file, [&](StringRef name, StringRef contents) {
    return visitObject(contents, (path + "(" + name + ")").str(), visit);
  });
}

void forSharedLibrary(StringRef path,
                      function_ref<void(const ElfFile &, const ElfSection &)> visit) {
  // What cannot be read is an archive, a script, or the like.
  auto bytes =
      llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  auto file =
      bytes ? llvm::expectedToOptional(ElfFile::parse((*bytes)->getBuffer())) : std::nullopt;
  if (const ElfSection *table = file ? file->findSection(".dynsym") : nullptr)
    visit(*file, *table);
}

bool mayHoldUnits(ArrayRef<std::string> files) {
  return llvm::any_of(files, [](StringRef path) {
    bool found = false;
    Error error = forEachObject(path, [&](const ElfFile &object, StringRef) {
      found |= hasRecords(object);
      return Error::success();
    });
    return (llvm::errorToBool(std::move(error)) && path.ends_with(".a")) || found;
  });
}

} // namespace ptxopt
