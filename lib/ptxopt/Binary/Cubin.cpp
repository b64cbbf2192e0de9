#include "ptxopt/Binary/Cubin.h"

#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {
namespace {

constexpr uint32_t mercuryRelaType = 0x70000082;
constexpr uint32_t mercurySymtabType = 0x70000085;
/// The symbol type of variables in a relocatable cubin.
constexpr uint8_t cudaObjectType = 13;
/// In st_other.
constexpr uint8_t kernelFlag = 0x10;

/// From this ABI version on, the architecture is in the second byte of e_flags.
constexpr uint8_t secondAbiVersion = 8;
constexpr uint32_t firstAbiAcceleratorFlag = 0x800;
constexpr uint32_t secondAbiAcceleratorFlag = 0x8;

/// Attributes in .nv.info and .nv.compat.
enum AttributeCode : uint8_t {
  AcceleratorTarget = 0x09,
  FrameSize = 0x11,
  MinStackSize = 0x12,
  RegisterCount = 0x2f,
};

struct AttributeHeader {
  static constexpr uint8_t sizedFormat = 4;

  uint8_t format;
  uint8_t code;
  /// In the sized format, the number of bytes that follow.
  uint16_t value;
};

struct FunctionAttribute {
  uint32_t symbol;
  uint32_t value;
};

struct CudaInfoNote {
  elf::Elf64_Nhdr header;
  char owner[12];
  uint16_t version;
  uint16_t virtualArchitecture;
};

Error forEachAttribute(const ElfSection *section,
                       function_ref<void(const AttributeHeader &, StringRef)> visit) {
  for (uint64_t at = 0; section && at < section->contents.size();) {
    auto header =
        readRecord<AttributeHeader>(section->contents, at, "an attribute in " + section->name);
    if (!header)
      return header.takeError();
    at += sizeof(AttributeHeader);
    uint64_t size = header->format == AttributeHeader::sizedFormat ? header->value : 0;
    auto data = readBytes(section->contents, at, size, "an attribute in " + section->name);
    if (!data)
      return data.takeError();
    visit(*header, *data);
    at += size;
  }
  return Error::success();
}

bool isVariable(const ElfSymbol &symbol) {
  uint8_t type = symbol.record.getType();
  return (type == elf::STT_OBJECT || type == cudaObjectType) && symbol.section &&
         symbol.record.st_size;
}

} // namespace

bool isKernel(const ElfSymbol &symbol) {
  return symbol.record.getType() == elf::STT_FUNC && (symbol.record.st_other & kernelFlag);
}

bool isDeviceLaunchFunction(StringRef name) {
  // With prefixes and suffixes that vary by version, as in __cudaCDP2LaunchDeviceV2_ptsz.
  name = name.ltrim('_');
  if (!name.consume_front("cuda"))
    return false;
  for (StringRef prefix : {"CDP2", "_syscall_cnpv2", "_syscall_cnp"})
    name.consume_front(prefix);
  for (StringRef suffix : {"_ptsz", "V2"})
    name.consume_back(suffix);
  return llvm::is_contained<StringRef>({"LaunchDevice", "GetParameterBuffer", "FuncGetAttributes",
                                        "OccupancyMaxActiveBlocksPerMultiprocessor",
                                        "OccupancyMaxActiveBlocksPerMultiprocessorWithFlags"},
                                       name);
}

void CubinRelocation::retype(std::string &bytes, uint32_t newType) const {
  writeRecord(bytes, recordOffset + offsetof(elf::Elf64_Rel, r_info), newType);
}

bool Cubin::hasMagic(StringRef bytes) {
  constexpr size_t machine = offsetof(elf::Elf64_Ehdr, e_machine);
  return ElfFile::hasMagic(bytes) && fitsWithin(machine, sizeof(uint16_t), bytes.size()) &&
         recordAt<uint16_t>(bytes, machine) == elf::EM_CUDA;
}

Expected<Cubin> Cubin::parse(StringRef bytes) {
  if (!hasMagic(bytes))
    return makeError("not a cubin");
  Expected<ElfFile> file = ElfFile::parse(bytes);
  if (!file)
    return file.takeError();
  Cubin cubin(std::move(*file));
  if (Error error = cubin.readSymbols())
    return error;
  for (const ElfSection &section : cubin.elf_.sections()) {
    uint32_t type = section.header.sh_type;
    if (type == elf::SHT_REL || type == elf::SHT_RELA || type == mercuryRelaType)
      if (Error error = cubin.readRelocations(section))
        return error;
  }
  return cubin;
}

Error Cubin::readSymbols() {
  for (const ElfSection &section : elf_.sections()) {
    if (section.header.sh_type == elf::SHT_SYMTAB)
      symbolTable_ = section.index;
    else if (section.header.sh_type != mercurySymtabType)
      continue;
    std::vector<ElfSymbol> &symbols = symbolTables_[section.index];
    if (Error error = elf_.symbols(section).moveInto(symbols))
      return error;
    for (const ElfSymbol &symbol : symbols)
      if (isVariable(symbol))
        variables_.try_emplace({symbol.section, symbol.record.st_value}, &symbol);
  }
  return Error::success();
}

ArrayRef<ElfSymbol> Cubin::symbolsOf(uint32_t table) const {
  auto found = symbolTables_.find(table);
  return found == symbolTables_.end() ? ArrayRef<ElfSymbol>() : ArrayRef(found->second);
}

Error Cubin::readRelocations(const ElfSection &table) {
  auto records = elf_.relocations(table);
  if (!records)
    return records.takeError();
  auto target = elf_.section(table.header.sh_info, "'" + table.name + "'");
  if (!target)
    return target.takeError();
  ArrayRef<ElfSymbol> symbols = symbolsOf(table.header.sh_link);
  // nvlink of CUDA 12.0 to 12.2 names some other section there.
  if (!symbolTables_.contains(table.header.sh_link))
    symbols = this->symbols();
  for (const ElfRelocation &record : *records) {
    if (record.symbol >= symbols.size())
      return makeError("damaged: a relocation in '" + table.name + "' refers to symbol " +
                       Twine(record.symbol) + " of " + Twine(symbols.size()));
    relocations_.push_back({&*target, record.offset, record.type, &symbols[record.symbol],
                            record.addend, record.recordOffset});
  }
  return Error::success();
}

Expected<std::vector<CubinFunction>> Cubin::functions() const {
  std::map<std::pair<uint32_t, uint8_t>, uint32_t> attributes;
  if (Error error = forEachAttribute(
          elf_.findSection(".nv.info"), [&](const AttributeHeader &header, StringRef data) {
            if (data.size() != sizeof(FunctionAttribute))
              return;
            auto attribute = recordAt<FunctionAttribute>(data, 0);
            attributes[{attribute.symbol, header.code}] = attribute.value;
          }))
    return error;
  auto attributeOf = [&](size_t symbol, uint8_t code) -> std::optional<uint32_t> {
    auto found = attributes.find({symbol, code});
    return found == attributes.end() ? std::nullopt : std::optional(found->second);
  };

  llvm::StringMap<uint64_t> sharedSizes;
  for (const ElfSection &section : elf_.sections())
    if (StringRef kernel = section.name; kernel.consume_front(".nv.shared."))
      sharedSizes[kernel] = section.header.sh_size;

  std::vector<CubinFunction> functions;
  for (auto [index, symbol] : llvm::enumerate(symbols())) {
    if (symbol.record.getType() != elf::STT_FUNC || !symbol.section)
      continue;
    Expected<StringRef> code =
        readBytes(elf_.sections()[symbol.section].contents, symbol.record.st_value,
                  symbol.record.st_size, "the code of '" + symbol.name + "'");
    if (!code)
      return code.takeError();
    std::optional<uint32_t> stackSize = attributeOf(index, MinStackSize);
    if (!stackSize)
      stackSize = attributeOf(index, FrameSize);
    else if (*stackSize == UINT32_MAX)
      stackSize.reset();
    functions.push_back({symbol.name, isKernel(symbol), *code, attributeOf(index, RegisterCount),
                         stackSize, sharedSizes.lookup(symbol.name)});
  }
  return functions;
}

Expected<std::string> Cubin::withStackSizes(const llvm::StringMap<uint32_t> &sizes) const {
  std::string bytes = elf_.bytes().str();
  if (Error error = forEachAttribute(
          elf_.findSection(".nv.info"), [&](const AttributeHeader &header, StringRef data) {
            if (header.code != MinStackSize || data.size() != sizeof(FunctionAttribute))
              return;
            auto attribute = recordAt<FunctionAttribute>(data, 0);
            uint32_t wanted = attribute.symbol < symbols().size()
                                  ? sizes.lookup(symbols()[attribute.symbol].name)
                                  : 0;
            if (wanted && (attribute.value < wanted || attribute.value == UINT32_MAX))
              writeRecord(bytes, data.data() - elf_.bytes().data(),
                          FunctionAttribute{attribute.symbol, wanted});
          }))
    return error;
  return bytes;
}

std::string Cubin::architecture() const {
  uint32_t flags = elf_.header().e_flags;
  bool secondAbi = abiVersion() >= secondAbiVersion;
  bool accelerated = flags & (secondAbi ? secondAbiAcceleratorFlag : firstAbiAcceleratorFlag);
  // The number is still right if this section is damaged.
  llvm::consumeError(forEachAttribute(elf_.findSection(".nv.compat"),
                                      [&](const AttributeHeader &header, StringRef) {
                                        if (header.code == AcceleratorTarget && header.value)
                                          accelerated = true;
                                      }));
  return "sm_" + std::to_string((secondAbi ? flags >> 8 : flags) & 0xff) + (accelerated ? "a" : "");
}

std::optional<unsigned> Cubin::virtualArchitecture() const {
  unsigned number = 0;
  const ElfSection *note = elf_.findSection(".note.nv.cuinfo");
  if (abiVersion() < secondAbiVersion)
    number = (elf_.header().e_flags >> 16) & 0xff;
  else if (note && note->contents.size() >= sizeof(CudaInfoNote))
    number = recordAt<CudaInfoNote>(note->contents, 0).virtualArchitecture;
  return number ? std::optional(number) : std::nullopt;
}

bool Cubin::launchesFromDevice() const {
  return llvm::any_of(symbols(),
                      [](const ElfSymbol &symbol) { return isDeviceLaunchFunction(symbol.name); });
}

const ElfSymbol *Cubin::variableFilledBy(const CubinRelocation &relocation) const {
  auto after = variables_.upper_bound({relocation.section->index, relocation.offset});
  if (after == variables_.begin())
    return nullptr;
  const ElfSymbol *variable = std::prev(after)->second;
  bool inside = variable->section == relocation.section->index &&
                relocation.offset - variable->record.st_value < variable->record.st_size;
  return inside ? variable : nullptr;
}

std::string
Cubin::retypeDescriptors(function_ref<bool(const CubinRelocation &)> shouldRetype) const {
  std::string bytes = elf_.bytes().str();
  for (const CubinRelocation &relocation : relocations_)
    if (std::optional<uint32_t> type = addressTypeForDescriptor(relocation.type))
      if (shouldRetype(relocation))
        relocation.retype(bytes, *type);
  return bytes;
}

} // namespace ptxopt
