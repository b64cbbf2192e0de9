#include "ptxopt/Host/Match/HostFacts.h"

#include "ptxopt/Host/Match/EntityKeys.h"
#include "ptxopt/Host/Match/TypeInformation.h"
#include "ptxopt/Host/Source/HostRequests.h"
#include "ptxopt/Host/Source/SlotProbes.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"

#include <set>

namespace ptxopt {

static bool isFunction(const ElfSymbol &symbol) { return symbol.record.getType() == elf::STT_FUNC; }
static bool isLocal(const ElfSymbol &symbol) {
  return symbol.record.getBinding() == elf::STB_LOCAL;
}
static bool isVtable(const ElfSymbol &symbol) {
  return symbol.name.starts_with("_ZTV") && !symbol.isUndefined();
}

/// The tables that constructors and destructors of classes with virtual bases use for a moment.
static bool isForConstruction(const ElfSymbol &symbol) {
  return symbol.name.starts_with("_ZTC") || symbol.name.starts_with("_ZTT");
}

static bool isBaseDestructor(StringRef symbol) {
  MangledName name(symbol);
  const NamePart *last = name.root() ? &name.root()->baseName() : nullptr;
  return last && last->kind == NamePart::Destructor && last->text == "2";
}

/// Without virtual bases the first slot is the third word. The offset of such a base may be 0, and
/// an optimizer drops the table of vtables that would tell of it.
static bool startsWithOffsets(const HostVtable &vtable) {
  return !vtable.isAbstract && vtable.words.size() > 2 && !vtable.words[2].function;
}

/// Unwinding tables and lists of constructors name functions, but not for the program to see.
static bool holdsProgramAddresses(const ElfSection &section) {
  return section.header.sh_flags & elf::SHF_ALLOC && !section.name.starts_with(".eh_frame") &&
         !section.name.starts_with(".init_array") && !section.name.starts_with(".fini_array") &&
         !section.name.starts_with("__patchable");
}

/// nvcc writes these.
static bool registersDeviceVariables(const ElfSymbol &function) {
  return function.name.contains("__nv_cudaEntityRegisterCallback") ||
         function.name.contains("__sti____cudaRegisterAll");
}

namespace {

/// By section and value.
using Places = std::map<std::pair<uint32_t, uint64_t>, const ElfSymbol *>;

class FactReader {
public:
  FactReader(const ElfFile &file, StringRef unit, std::vector<ElfSymbol> symbols)
      : file_(file), unit_(unit), symbols_(std::move(symbols)),
        keys_(llvm::map_to_vector(symbols_, [](const ElfSymbol &symbol) { return symbol.name; })) {
    for (const ElfSymbol &symbol : symbols_) {
      if (symbol.name.starts_with("_ZTT"))
        hasTableOfVtables_.insert(symbol.name.drop_front(4));
      if (mayBeTable(symbol))
        constants_[{symbol.section, symbol.record.st_value}] = &symbol;
      if (symbol.isUndefined() ||
          (!isFunction(symbol) && !isVtable(symbol) && !isForConstruction(symbol)))
        continue;
      // Two variants of a destructor may be one function. Vtables hold the first.
      const ElfSymbol *&known = byPlace_[{symbol.section, symbol.record.st_value}];
      if (!known || isBaseDestructor(known->name) || known->name.contains(".localalias"))
        known = &symbol;
    }
  }

  Expected<HostProgram> read(bool takesExports, const llvm::StringSet<> &deviceVariables) {
    for (const ElfSymbol &symbol : symbols_)
      if (symbol.record.getType() == elf::STT_OBJECT && !symbol.name.starts_with("_ZT") &&
          deviceVariables.contains(symbol.name))
        shadows_[{symbol.section, symbol.record.st_value}] = &symbol;
    for (const ElfSymbol &symbol : symbols_)
      if (isVtable(symbol))
        if (Error error = addVtable(symbol))
          return error;
    for (const ElfSymbol &symbol : symbols_)
      if (!unit_.empty() && symbol.record.getType() == elf::STT_OBJECT &&
          symbol.name.contains(slotProbePrefix))
        if (Error error = readSlotProbe(symbol))
          return error;
    for (const ElfSection &table : file_.sections())
      if (table.header.sh_type == elf::SHT_RELA && table.header.sh_info &&
          !(table.header.sh_flags & elf::SHF_ALLOC))
        if (Error error = readRelocations(table))
          return error;
    for (const ElfSymbol &symbol : symbols_)
      if (takesExports && isFunction(symbol) && !symbol.isUndefined() &&
          symbol.record.getBinding() == elf::STB_GLOBAL && !symbol.record.st_other)
        facts_.functions[indexOf(symbol)].isAddressTaken = true;
    for (const ElfSymbol &symbol : symbols_)
      if (isWeakByAttribute(symbol))
        facts_.weakFunctions.push_back(symbol.name.str());
    for (auto [symbol, index] : functions_) {
      auto calls = onlyCallsExit_.find(byPlace_[{symbol->section, symbol->record.st_value}]);
      facts_.functions[index].isStub = calls != onlyCallsExit_.end() && calls->second;
    }
    for (HostVtable &vtable : facts_.vtables) {
      vtable.isBase = bases_.contains(StringRef(vtable.symbol.name).drop_front(4));
      vtable.hasVirtualBases |= startsWithOffsets(vtable);
    }
    dropUnnamedTables();
    facts_.hasRelativeVtables = !relative_.empty();
    llvm::erase_if(facts_.vtables, [&](const HostVtable &vtable) {
      return relative_.contains(vtable.symbol.name);
    });
    if (Error error = readHostTypes(file_, symbols_, keys_, unit_).moveInto(facts_.types))
      return error;
    return std::move(facts_);
  }

private:
  HostSymbol hostSymbol(const ElfSymbol &symbol) const {
    return {symbol.unversionedName().str(), isLocal(symbol) ? unit_.str() : ""};
  }

  /// Inline functions are weak too, but lie in groups.
  bool isWeakByAttribute(const ElfSymbol &symbol) const {
    return !unit_.empty() && isFunction(symbol) && symbol.record.getBinding() == elf::STB_WEAK &&
           !symbol.isUndefined() && symbol.section < file_.sections().size() &&
           !(file_.sections()[symbol.section].header.sh_flags & elf::SHF_GROUP);
  }

  /// A constant of the program's own, to which another object can refer.
  bool mayBeTable(const ElfSymbol &symbol) const {
    constexpr uint64_t largest = 1 << 16;
    if (symbol.record.getType() != elf::STT_OBJECT || symbol.section >= file_.sections().size() ||
        symbol.record.st_size > largest || (unit_.empty() && isLocal(symbol)) ||
        symbol.name.starts_with("_ZT") || symbol.name.starts_with("__"))
      return false;
    StringRef section = file_.sections()[symbol.section].name;
    return section.starts_with(".data.rel.ro") || section.starts_with(".rodata");
  }

  void noteTableEntry(uint32_t section, uint64_t place, const ElfSymbol &function) {
    const ElfSymbol *constant = symbolAround(constants_, section, place);
    if (!constant)
      return;
    auto [entry, isNew] = tables_.try_emplace(constant, facts_.tables.size());
    if (isNew)
      facts_.tables.push_back({hostSymbol(*constant), constant->record.st_size / 8});
    facts_.tables[entry->second].functions.insert(hostSymbol(function));
  }

  /// Such as the host's shadow of a `__device__` table. Each that a kernel may be given costs a
  /// test at every load beside that of a function pointer.
  void dropUnnamedTables() {
    std::set<HostSymbol> unnamed;
    for (const ElfSymbol *table : llvm::make_first_range(tables_))
      if (isLocal(*table) && !namedSections_.contains(table->section))
        unnamed.insert(hostSymbol(*table));
    llvm::erase_if(facts_.tables,
                   [&](const HostTable &table) { return unnamed.contains(table.symbol); });
  }

  size_t indexOf(const ElfSymbol &function) {
    auto [entry, isNew] = functions_.try_emplace(&function, facts_.functions.size());
    if (isNew)
      facts_.functions.push_back({hostSymbol(function), keys_.of(function.unversionedName())});
    return entry->second;
  }

  Error addVtable(const ElfSymbol &symbol) {
    auto section = file_.section(symbol.section, symbol.name);
    if (!section)
      return section.takeError();
    if (section->contents.empty())
      return Error::success();
    auto numbers =
        readRecords<int64_t>(section->contents, symbol.record.st_value - section->header.sh_addr,
                             symbol.record.st_size / 8, symbol.name);
    if (!numbers || numbers->empty())
      return numbers.takeError();
    vtables_[&symbol] = facts_.vtables.size();
    HostVtable &vtable = facts_.vtables.emplace_back(hostSymbol(symbol));
    vtable.hasVirtualBases = numbers->front() || hasTableOfVtables_.contains(symbol.name.substr(4));
    for (int64_t number : *numbers)
      vtable.words.push_back({number});
    return Error::success();
  }

  Error readSlotProbe(const ElfSymbol &symbol) {
    MangledName name(symbol.name);
    if (!name.root() || name.root()->kind != NamePart::Local)
      return Error::success();
    auto section = file_.section(symbol.section, symbol.name);
    if (!section)
      return section.takeError();
    // The slot's offset, plus 1 on x86-64.
    auto pointer = readRecord<uint64_t>(section->contents, symbol.record.st_value, symbol.name);
    const NamePart &probe = *name.root()->parts.front();
    StringRef member = probe.baseName().text;
    if (pointer && probe.scope() && member.consume_front(slotProbePrefix))
      facts_.hostSlots[probe.scope()->path()][member.str()].insert(*pointer / 8);
    return pointer.takeError();
  }

  static const ElfSymbol *symbolAround(const Places &symbols, uint32_t section, uint64_t place) {
    auto after = symbols.upper_bound({section, place});
    if (after == symbols.begin())
      return nullptr;
    const ElfSymbol *symbol = std::prev(after)->second;
    return symbol && symbol->section == section &&
                   place - symbol->record.st_value < symbol->record.st_size
               ? symbol
               : nullptr;
  }

  /// The assembler refers to a local symbol by its section.
  const ElfSymbol *targetOf(const ElfRelocation &relocation, const ElfSection &section) const {
    if (!relocation.symbol || relocation.symbol >= symbols_.size())
      return nullptr;
    const ElfSymbol &symbol = symbols_[relocation.symbol];
    if (symbol.record.getType() != elf::STT_SECTION)
      return &symbol;
    if (unit_.empty())
      return nullptr;
    bool isRelative =
        file_.header().e_machine == elf::EM_X86_64 &&
        section.header.sh_flags & elf::SHF_EXECINSTR &&
        (relocation.type == elf::R_X86_64_PC32 || relocation.type == elf::R_X86_64_PLT32);
    uint64_t place = relocation.addend + (isRelative ? 4 : 0);
    const ElfSymbol *target = symbolAround(byPlace_, symbol.section, place);
    return target && (isVtable(*target) || target->record.st_value == place) ? target : nullptr;
  }

  uint32_t addressRelocation() const {
    return file_.header().e_machine == elf::EM_AARCH64 ? uint32_t(elf::R_AARCH64_ABS64)
                                                       : uint32_t(elf::R_X86_64_64);
  }

  bool isCall(const ElfRelocation &relocation, const ElfSection &section) const {
    if (file_.header().e_machine == elf::EM_AARCH64)
      return relocation.type == elf::R_AARCH64_CALL26 || relocation.type == elf::R_AARCH64_JUMP26;
    if (!(section.header.sh_flags & elf::SHF_EXECINSTR))
      return false;
    StringRef before = section.contents.take_front(relocation.offset - section.header.sh_addr);
    if (relocation.type == elf::R_X86_64_PC32)
      return before.ends_with("\xe8") || before.ends_with("\xe9");
    if (relocation.type == elf::R_X86_64_GOTPCRELX)
      return before.ends_with("\xff\x15") || before.ends_with("\xff\x25");
    return relocation.type == elf::R_X86_64_PLT32;
  }

  Error readRelocations(const ElfSection &table) {
    auto section = file_.section(table.header.sh_info, table.name);
    if (!section || !holdsProgramAddresses(*section))
      return section.takeError();
    auto relocations = file_.relocations(table);
    if (!relocations)
      return relocations.takeError();
    for (const ElfRelocation &relocation : *relocations) {
      if (section->name.contains("._ZTI"))
        noteBase(relocation);
      const ElfSymbol *user = symbolAround(byPlace_, section->index, relocation.offset);
      const ElfSymbol *target = targetOf(relocation, *section);
      if (relocation.symbol < symbols_.size() && !(user && registersDeviceVariables(*user)))
        namedSections_.insert(symbols_[relocation.symbol].section);
      if (auto vtable = vtables_.find(user); vtable != vtables_.end()) {
        if (relocation.type != addressRelocation())
          relative_.insert(user->name);
        fillWord(facts_.vtables[vtable->second], (relocation.offset - user->record.st_value) / 8,
                 target);
      } else if (!target || (user && isForConstruction(*user)) ||
                 symbolAround(shadows_, section->index, relocation.offset)) {
        continue;
      } else if (section->name == functionRequestSection) {
        indexOf(*target);
      } else if (isCall(relocation, *section)) {
        if (!target->name.starts_with("__"))
          onlyCallsExit_.try_emplace(user, true).first->second &=
              target->unversionedName() == "exit";
      } else if (auto used = vtables_.find(target); used != vtables_.end()) {
        facts_.vtables[used->second].isUsed = true;
      } else if (mayBeFunction(*target) && !target->name.contains(vtableRequestName)) {
        facts_.functions[indexOf(*target)].isAddressTaken = true;
        noteTableEntry(section->index, relocation.offset, *target);
      }
    }
    return Error::success();
  }

  /// A class's type information, which has a section of its own, refers to that of its bases.
  void noteBase(const ElfRelocation &relocation) {
    if (relocation.symbol >= symbols_.size())
      return;
    const ElfSymbol &symbol = symbols_[relocation.symbol];
    StringRef name = symbol.name;
    if (symbol.record.getType() == elf::STT_SECTION && symbol.section < file_.sections().size())
      name = file_.sections()[symbol.section].name.rsplit('.').second;
    if (name.consume_front("_ZTI"))
      bases_.insert(name);
  }

  bool mayBeFunction(const ElfSymbol &symbol) const {
    if (!symbol.isUndefined())
      return isFunction(symbol);
    StringRef name = symbol.name;
    return !unit_.empty() && !name.starts_with("_GLOBAL_") && !name.starts_with("__") &&
           llvm::none_of(ArrayRef<StringRef>{"_ZTV", "_ZTT", "_ZTI", "_ZTS", "_ZG"},
                         [&](StringRef prefix) { return name.starts_with(prefix); }) &&
           symbol.record.getType() != elf::STT_TLS;
  }

  void fillWord(HostVtable &vtable, size_t index, const ElfSymbol *target) {
    if (index >= vtable.words.size())
      return;
    vtable.words[index].number = 0;
    if (target && target->name.starts_with("__cxa_pure_virtual"))
      vtable.isAbstract = true;
    // In a linked file, that may be a member which the class inherits from a library's.
    else if (target && (mayBeFunction(*target) || (target->record.getType() == elf::STT_FUNC &&
                                                   !target->name.starts_with("__"))))
      vtable.words[index].function = indexOf(*target);
  }

  const ElfFile &file_;
  /// Empty for a linked file.
  StringRef unit_;
  std::vector<ElfSymbol> symbols_;
  EntityKeys keys_;
  /// The functions and vtables, what may be tables, and the shadows of device variables.
  Places byPlace_, constants_, shadows_;
  llvm::StringSet<> hasTableOfVtables_, bases_, relative_;
  llvm::DenseMap<const ElfSymbol *, size_t> functions_, vtables_, tables_;
  llvm::DenseMap<const ElfSymbol *, bool> onlyCallsExit_;
  std::set<uint32_t> namedSections_;
  HostProgram facts_;
};

} // namespace

/// A program has only room for the vtables and tables that it copies from shared libraries.
static Error undefineCopies(const ElfFile &file, MutableArrayRef<ElfSymbol> symbols) {
  const ElfSection *table = file.findSection(".rela.dyn");
  auto relocations = table ? file.relocations(*table) : std::vector<ElfRelocation>();
  if (!relocations)
    return relocations.takeError();
  uint32_t copy = file.header().e_machine == elf::EM_AARCH64 ? uint32_t(elf::R_AARCH64_COPY)
                                                             : uint32_t(elf::R_X86_64_COPY);
  std::set<uint64_t> copies;
  for (const ElfRelocation &relocation : *relocations)
    if (relocation.type == copy)
      copies.insert(relocation.offset);
  for (ElfSymbol &symbol : symbols)
    if (symbol.record.getType() == elf::STT_OBJECT && copies.contains(symbol.record.st_value))
      symbol.section = symbol.record.st_shndx = elf::SHN_UNDEF;
  return Error::success();
}

static Expected<HostProgram> readFacts(const ElfFile &file, StringRef unit, bool takesExports,
                                       const llvm::StringSet<> &deviceVariables) {
  if (file.header().e_machine != elf::EM_X86_64 && file.header().e_machine != elf::EM_AARCH64)
    return makeError("the passes can read the host's code only for x86-64 and AArch64");
  auto symbols = file.symbols();
  if (!symbols)
    return symbols.takeError();
  if (Error error = undefineCopies(file, *symbols))
    return error;
  return FactReader(file, unit, std::move(*symbols)).read(takesExports, deviceVariables);
}

Expected<HostProgram> readUnitFacts(const ElfFile &object, StringRef unit,
                                    const llvm::StringSet<> &deviceVariables) {
  return readFacts(object, unit, false, deviceVariables);
}

Expected<HostProgram> readLinkedFacts(const ElfFile &file, bool isSharedLibrary) {
  return readFacts(file, {}, isSharedLibrary, {});
}

Expected<EntityKeys> readKeys(const ElfFile &object) {
  auto symbols = object.symbols();
  if (!symbols)
    return symbols.takeError();
  return EntityKeys(llvm::map_to_vector(*symbols, std::mem_fn(&ElfSymbol::name)));
}

std::vector<HostSymbol> localSymbols(const HostProgram &unit) {
  std::set<HostSymbol> symbols;
  for (const HostFunction &function : unit.functions)
    symbols.insert(function.symbol);
  for (const HostVtable &vtable : unit.vtables)
    symbols.insert(vtable.symbol);
  for (const HostTable &table : unit.tables)
    symbols.insert(table.symbol);
  if (unit.types)
    for (const HostTypes::Type &type : unit.types->types)
      symbols.insert(type.symbol);
  std::erase_if(symbols, [](const HostSymbol &symbol) { return symbol.unit.empty(); });
  return {symbols.begin(), symbols.end()};
}

} // namespace ptxopt
