#include "ptxopt/Wrapper/Steps/Link/DeviceLinkInputs.h"

#include "ptxopt/Binary/Fatbin.h"
#include "ptxopt/Binary/HostElf.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/RecordSections.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Toolchain/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

namespace ptxopt {

bool isNvlinkInput(ArrayRef<std::string> arguments, size_t index) {
  return !StringRef(arguments[index]).starts_with("-") &&
         (index == 0 || !llvm::is_contained(
                            {"-o", "--host-ccbin", "--register-link-binaries", "-Xptxas", "-Xnvvm"},
                            StringRef(arguments[index - 1]))) &&
         llvm::sys::fs::is_regular_file(arguments[index]);
}

/// nvlink lists the module ids of the units that it took.
static Expected<llvm::StringSet<>> readModuleIds(const Command &nvlink) {
  auto list = readFile(optionValue(nvlink.arguments, "--register-link-binaries"));
  if (!list)
    return list.takeError();
  llvm::StringSet<> ids;
  for (StringRef rest :
       llvm::drop_begin(llvm::split((*list)->getBuffer(), "DEFINE_REGISTER_FUNC(")))
    ids.insert(rest.split(')').first);
  return ids;
}

bool isDeviceRuntime(StringRef member) { return member.contains("libcudadevrt.a("); }

static bool holdsLto(const ElfSection &fatbins) {
  return llvm::any_of(Fatbin::search(fatbins.contents), [](const Fatbin &fatbin) {
    return llvm::any_of(fatbin.entries(),
                        [](const FatbinEntry &entry) { return entry.kind() == EntryKind::LtoIr; });
  });
}

/// Adds those units of an object that are still `wanted`, which they then no longer are.
static Error addUnits(const ElfFile &object, StringRef name, bool takesLto,
                      llvm::StringSet<> &wanted, DeviceLinkInputs &inputs) {
  const ElfSection *code = object.findSection(relocatableFatbinSection);
  if (!code)
    return Error::success();
  bool isLto = takesLto && !isDeviceRuntime(name) && holdsLto(*code);
  auto records = readUnitRecords(object, name);
  if (!records)
    return records.takeError();
  for (UnitRecord &record : *records)
    if (wanted.erase(record.id))
      (isLto ? inputs.ltoUnits : inputs.units).push_back(std::move(record));

  auto symbols = object.symbols();
  if (!symbols)
    return symbols.takeError();
  std::vector<StringRef> ids;
  for (const ElfSymbol &symbol : *symbols)
    if (StringRef id = symbol.name; id.consume_front("__fatbinwrap") && !symbol.isUndefined())
      ids.push_back(id);
  if (isLto) {
    for (StringRef id : ids)
      inputs.hasLto |= wanted.erase(id);
    inputs.hasLto |= !inputs.ltoUnits.empty();
  } else if (ids.size() == 1 && wanted.erase(ids.front()))
    inputs.plain.push_back({name.str(), code->contents.str()});
  return Error::success();
}

Expected<DeviceLinkInputs> DeviceLinkInputs::read(const Command &nvlink) {
  DeviceLinkInputs inputs;
  std::vector<std::string> files, libraries, directories;
  for (auto [index, argument] : llvm::enumerate(nvlink.arguments)) {
    StringRef word = argument;
    if (word.starts_with("-l") || word.starts_with("-L"))
      (word[1] == 'l' ? libraries : directories).push_back(word.drop_front(2).str());
    if (!isNvlinkInput(nvlink.arguments, index))
      continue;
    files.push_back(argument);
    if (word.ends_with(".cubin") || word.ends_with(".fatbin") || word.ends_with(".ptx"))
      inputs.opaque = word;
  }
  auto wanted = readModuleIds(nvlink);
  if (!wanted)
    return wanted.takeError();
  for (const std::string &file : resolveLinkInputs(files, libraries, directories))
    if (!wanted->empty())
      // A unit in a file that cannot be read stays wanted.
      llvm::consumeError(forEachObject(file, [&](const ElfFile &object, StringRef name) {
        return addUnits(object, name, llvm::is_contained(nvlink.arguments, "-dlto"), *wanted,
                        inputs);
      }));
  if (!wanted->empty())
    inputs.opaque = "the unit " + wanted->begin()->first().str();
  return inputs;
}

} // namespace ptxopt
