#include "ptxopt/Program/Units/RecordSections.h"

#include "ptxopt/Binary/ElfEditor.h"
#include "ptxopt/Host/Emit/HostSource.h"
#include "ptxopt/Host/Emit/Patching.h"
#include "ptxopt/Host/Match/HostFacts.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/PackedRecord.h"
#include "ptxopt/Program/Units/RecordFields.h"
#include "ptxopt/Program/Units/RecordVersion1.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

namespace ptxopt {

static constexpr llvm::StringLiteral recordsSection = ".ptxopt.records",
                                     keysSection = ".ptxopt.keys",
                                     addressesSection = ".data.rel.ro.ptxopt";
/// Where release 0.1 put its records. Linkers keep this one.
static constexpr llvm::StringLiteral oldSection = ".ptxopt.units";

static constexpr RecordKind unitKind = {0x55585450, 2, "a unit's record"}; // "PTXU"

static Expected<std::string> bytesOfRecord(const UnitRecord &record) {
  return packRecord(unitKind, packFields(record));
}

static uint64_t keyOf(StringRef record) { return llvm::xxh3_64bits(record); }

static std::string sectionsAssembly(StringRef record) {
  return llvm::formatv(".pushsection {0}, \"e\", %progbits\n{1}.popsection\n"
                       ".pushsection {2}, \"\", %progbits\n{3}.popsection\n",
                       recordsSection, assemblyBytes(record), keysSection,
                       assemblyBytes(bytesOf(keyOf(record))));
}

Expected<std::string> recordSource(const UnitRecord &record) {
  Expected<std::string> bytes = bytesOfRecord(record);
  if (!bytes)
    return bytes;
  return assemblyStatement(sectionsAssembly(*bytes));
}

std::string roomForRecordSource(StringRef unit) {
  // The array's one element gives it a table of relocations, and shows their type.
  return assemblyStatement(
      sectionsAssembly("-") +
      llvm::formatv(".pushsection {0}, \"aw\"\n.balign 8\n.globl {1}\n.hidden {1}\n"
                    "{1}:\n.quad {1}\n.popsection\n",
                    addressesSection, localAddressesName(unit))
          .str());
}

Expected<std::string> withRecord(const ElfFile &object, const UnitRecord &record) {
  const ElfSection *records = object.findSection(recordsSection),
                   *keys = object.findSection(keysSection),
                   *addresses = object.findSection(addressesSection),
                   *table = object.findSection((".rela" + addressesSection).str());
  if (!records || !keys || !addresses || !table)
    return makeError({record.name}, "the host compiler has left no room for the unit's record");
  auto relocation = readRecord<elf::Elf64_Rela>(table->contents, 0, table->name);
  if (!relocation)
    return relocation.takeError();
  auto symbols = object.symbols();
  if (!symbols)
    return symbols.takeError();
  llvm::StringMap<uint32_t> indices;
  for (auto [index, symbol] : llvm::enumerate(*symbols))
    indices.try_emplace(symbol.name, index);

  // A symbol that only the device has stays null.
  std::vector<HostSymbol> locals = localSymbols(*record.host);
  std::string relocations;
  for (auto [place, local] : llvm::enumerate(locals))
    if (uint32_t index = indices.lookup(local.name)) {
      relocation->r_offset = 8 * place;
      relocation->setSymbol(index);
      relocations += bytesOf(*relocation);
    }
  Expected<std::string> bytes = bytesOfRecord(record);
  if (!bytes)
    return bytes;
  ElfEditor editor(object);
  editor.resizeSection(*records, *bytes);
  editor.overwrite(keys->contents, bytesOf(keyOf(*bytes)));
  editor.resizeSection(*addresses, std::string(8 * (locals.size() + 1), '\0'));
  editor.resizeSection(*table, relocations);
  return editor.finish();
}

bool hasRecords(const ElfFile &object) {
  return object.findSection(recordsSection) || object.findSection(oldSection);
}

/// `bytes` are one record, as forEachRecord gives it.
static Expected<UnitRecord> unpack(StringRef bytes) {
  Expected<std::string> text = unpackRecord(unitKind, bytes);
  if (!text)
    return text.takeError();
  std::optional<UnitRecord> record = recordAt<RecordHeader>(bytes, 0).version == 1
                                         ? unpackVersion1(*text)
                                         : unpackFields<UnitRecord>(*text);
  if (record && record->isSound())
    return std::move(*record);
  return unitKind.damaged();
}

static Error forEachRecord(const ElfSection *section, function_ref<Error(StringRef)> visit) {
  for (StringRef bytes = section ? section->contents : ""; !(bytes = bytes.ltrim('\0')).empty();) {
    Expected<StringRef> record = firstRecord(unitKind, bytes);
    if (Error error = record ? visit(*record) : record.takeError())
      return error;
    bytes = bytes.drop_front(record->size());
  }
  return Error::success();
}

static Error inFile(StringRef name, Error error) {
  return error ? makeError(Location{name.str()}, toString(std::move(error))) : Error::success();
}

static Expected<std::vector<UnitRecord>> readSections(const ElfFile &file, StringRef name,
                                                      ArrayRef<StringRef> sections) {
  std::vector<UnitRecord> records;
  for (StringRef section : sections)
    if (Error error = forEachRecord(file.findSection(section), [&](StringRef bytes) {
          return unpack(bytes).moveInto(records.emplace_back());
        }))
      return inFile(name, std::move(error));
  return records;
}

Expected<std::vector<UnitRecord>> readUnitRecords(const ElfFile &object, StringRef name) {
  return readSections(object, name, {oldSection, recordsSection});
}

Expected<std::vector<UnitRecord>> readLinkedRecords(const ElfFile &linked, StringRef name,
                                                    ArrayRef<std::string> inputs) {
  Expected<std::vector<UnitRecord>> records = readSections(linked, name, {oldSection});
  const ElfSection *section = linked.findSection(keysSection);
  if (!records || !section)
    return records;
  std::vector<uint64_t> keys = llvm::cantFail(
      readRecords<uint64_t>(section->contents, 0, section->contents.size() / 8, keysSection));
  std::map<uint64_t, std::optional<UnitRecord>> byKey;
  for (uint64_t key : keys)
    byKey[key];

  // An input that cannot be read matters only if a record is missing.
  Error problems = Error::success();
  for (const std::string &input : inputs)
    problems = llvm::joinErrors(
        std::move(problems), forEachObject(input, [&](const ElfFile &object, StringRef member) {
          return inFile(member, forEachRecord(object.findSection(recordsSection),
                                              [&](StringRef bytes) -> Error {
                                                auto wanted = byKey.find(keyOf(bytes));
                                                if (wanted == byKey.end() || wanted->second)
                                                  return Error::success();
                                                return unpack(bytes).moveInto(wanted->second);
                                              }));
        }));
  for (uint64_t key : keys) {
    if (!byKey[key])
      return llvm::joinErrors(std::move(problems),
                              makeError({name.str()},
                                        "cannot find the object or library that holds one of the "
                                        "program's units; give its path on the command line"));
    records->push_back(*byKey[key]);
  }
  llvm::consumeError(std::move(problems));
  return records;
}

} // namespace ptxopt
