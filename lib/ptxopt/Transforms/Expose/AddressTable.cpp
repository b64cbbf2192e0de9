#include "ptxopt/Transforms/Expose/AddressTable.h"

#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/Support/MathExtras.h"

namespace ptxopt {
namespace {

/// A variable's bytes, and the symbols whose addresses go at some offsets.
struct Image {
  std::string bytes;
  llvm::DenseMap<uint64_t, Symbol *> addresses;
};

} // namespace

uint64_t entryOffset(uint64_t index) {
  return sizeof(PtxoptTableHeader) + index * sizeof(PtxoptTableEntry);
}

/// Only an array of pointer-sized words can hold both addresses and data in all versions of PTX.
static void initialize(Module &module, Variable &variable, const Image &image) {
  variable.space = StateSpace::Global;
  variable.type = module.addressSize == 32 ? Type::U32 : Type::U64;
  variable.alignment = alignof(PtxoptTableEntry);
  unsigned wordSize = byteSize(variable.type);
  variable.dimensions = module.copy<uint64_t>(image.bytes.size() / wordSize);

  DataList &words = module.createDataList();
  words.open();
  for (uint64_t offset = 0; offset < image.bytes.size(); offset += wordSize) {
    if (Symbol *symbol = image.addresses.lookup(offset)) {
      words.append(Operand(symbol).withFlags(isa<Variable>(symbol) ? Operand::Generic : 0));
      continue;
    }
    uint64_t word = wordSize == sizeof(uint32_t) ? recordAt<uint32_t>(image.bytes, offset)
                                                 : recordAt<uint64_t>(image.bytes, offset);
    words.append(Operand::literal(Operand::Kind::Integer, word).withFlags(word ? Operand::Hex : 0));
  }
  words.close();
  variable.initializer = &words;
}

static Image imageOf(const Variable &variable) {
  Image image;
  size_t wordSize = std::min<size_t>(byteSize(variable.type), sizeof(uint64_t));
  forEachInitialValue(variable, [&](uint64_t offset, const Operand &value) {
    uint64_t word = value.isLiteral() ? value.bits() : 0;
    image.bytes.append(reinterpret_cast<const char *>(&word), wordSize);
    if (value.symbol())
      image.addresses[offset] = value.symbol();
  });
  return image;
}

bool isAddressTableName(StringRef name) {
  return name == PTXOPT_TABLE_NAME || name.starts_with(PTXOPT_UNIT_TABLE_PREFIX);
}

SmallVector<Variable *, 1> addressTables(const Module &module) {
  SmallVector<Variable *, 1> tables;
  for (Variable *variable : module.variables())
    if (variable->initializer && isAddressTableName(variable->name()))
      tables.push_back(variable);
  return tables;
}

llvm::DenseSet<Function *> exposedFunctions(const Module &module) {
  llvm::DenseSet<Function *> functions;
  for (Variable *table : addressTables(module))
    for (const Operand &value : table->initializer->symbolicValues())
      if (auto *function = value.plain<Function>()) {
        functions.insert(function);
        functions.insert(&function->resolveAlias());
      }
  return functions;
}

Expected<std::vector<AddressEntry>> readAddressTable(const Module &module, const Variable &table) {
  auto refuse = [&] {
    return makeError(module.locate(table.sourceOffset),
                     "'" + table.name() + "' is not an address table of version " +
                         Twine(PTXOPT_TABLE_VERSION));
  };
  Image image = imageOf(table);
  StringRef bytes = image.bytes;
  if (bytes.size() < sizeof(PtxoptTableHeader))
    return refuse();
  auto header = recordAt<PtxoptTableHeader>(bytes, 0);
  if (header.magic != PTXOPT_TABLE_MAGIC || header.version != PTXOPT_TABLE_VERSION ||
      entryOffset(header.count) > bytes.size())
    return refuse();

  std::vector<AddressEntry> entries;
  for (uint32_t index = 0; index != header.count; ++index) {
    auto entry = recordAt<PtxoptTableEntry>(bytes, entryOffset(index));
    StringRef name = bytes.substr(entry.nameOffset).split('\0').first;
    if (name.empty() || entry.kind < PTXOPT_KERNEL || entry.kind > PTXOPT_CONSTANT_VARIABLE)
      return refuse();
    entries.push_back({name.str(), static_cast<PtxoptSymbolKind>(entry.kind),
                       image.addresses.lookup(entryOffset(index)), entry.size});
  }
  return entries;
}

void writeAddressTable(Module &module, Variable &table, ArrayRef<AddressEntry> entries) {
  Image image;
  image.bytes.resize(entryOffset(entries.size()));
  for (auto [index, entry] : llvm::enumerate(entries)) {
    writeRecord(
        image.bytes, entryOffset(index),
        PtxoptTableEntry{0, entry.size, static_cast<uint32_t>(image.bytes.size()),
                         static_cast<uint16_t>(entry.kind),
                         static_cast<uint16_t>(entry.symbol ? 0 : PTXOPT_ENTRY_NO_ADDRESS)});
    image.bytes.append(entry.name).push_back('\0');
    if (entry.symbol)
      image.addresses[entryOffset(index)] = entry.symbol;
  }
  image.bytes.resize(llvm::alignTo(image.bytes.size(), sizeof(uint64_t)));
  writeRecord(image.bytes, 0,
              PtxoptTableHeader{PTXOPT_TABLE_MAGIC, PTXOPT_TABLE_VERSION,
                                static_cast<uint32_t>(entries.size()),
                                static_cast<uint32_t>(image.bytes.size())});
  initialize(module, table, image);
}

void withholdAddress(AddressEntry &entry, StringRef reason, Location where,
                     DiagnosticEngine &diagnostics) {
  entry.symbol = nullptr;
  diagnostics.warn(std::move(where),
                   "'" + sourceName(entry.name) + "' is listed with no address, because " + reason,
                   "no-address");
}

void addAddressTableIndex(Module &module, ArrayRef<std::string> tableNames) {
  Image image;
  image.bytes.resize(sizeof(PtxoptTableHeader));
  for (const std::string &name : tableNames) {
    Variable &table = module.addVariable(name);
    table.linkage = Linkage::Extern;
    table.space = StateSpace::Global;
    table.type = Type::U64;
    table.dimensions = module.copy<uint64_t>(Variable::unsized);
    image.addresses[image.bytes.size()] = &table;
    image.bytes.append(sizeof(uint64_t), '\0');
  }
  writeRecord(image.bytes, 0,
              PtxoptTableHeader{PTXOPT_INDEX_MAGIC, PTXOPT_TABLE_VERSION,
                                static_cast<uint32_t>(tableNames.size()),
                                static_cast<uint32_t>(image.bytes.size())});
  Variable &index = module.addVariable(PTXOPT_INDEX_NAME);
  index.linkage = Linkage::Visible;
  initialize(module, index, image);
}

} // namespace ptxopt
