#include "ptxopt/Host/Match/TypeInformation.h"

#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Demangle.h"

namespace ptxopt {

static bool isType(const ElfSymbol &symbol) { return symbol.name.starts_with("_ZTI"); }
static bool isVtable(const ElfSymbol &symbol) { return symbol.name.starts_with("_ZTV"); }

namespace {

class TypeReader {
public:
  TypeReader(const ElfFile &file, ArrayRef<ElfSymbol> symbols, const EntityKeys &keys,
             StringRef unit)
      : file_(file), symbols_(symbols), keys_(keys), unit_(unit) {}

  Expected<HostTypes> read() {
    for (const ElfSymbol &symbol : symbols_)
      if ((isType(symbol) || isVtable(symbol)) && !symbol.isUndefined()) {
        defined_[{symbol.section, symbol.record.st_value}] = &symbol;
        sections_.insert(symbol.section);
      }
    for (const ElfSection &table : file_.sections())
      if (table.header.sh_type == elf::SHT_RELA && !(table.header.sh_flags & elf::SHF_ALLOC) &&
          sections_.contains(table.header.sh_info))
        if (Error error = readAddresses(table))
          return error;

    for (const ElfSymbol &symbol : symbols_) {
      if ((!isType(symbol) && !isVtable(symbol)) ||
          (unit_.empty() && isLocalToUnit(symbol.unversionedName())))
        continue;
      Expected<Words> words = wordsOf(symbol);
      if (!words)
        return words.takeError();
      if (isType(symbol))
        addType(symbol, *words);
      else if (!words->empty())
        addVtable(symbol, *words);
      else if (!symbol.name.contains("__cxxabiv1"))
        types_.foreignVtables.push_back(symbol.unversionedName().str());
    }
    return std::move(types_);
  }

private:
  /// By section and value.
  using Place = std::pair<uint32_t, uint64_t>;
  struct Word {
    int64_t number;
    /// What it is the address of, or null.
    const ElfSymbol *target;
  };
  using Words = std::vector<Word>;

  Error readAddresses(const ElfSection &table) {
    auto relocations = file_.relocations(table);
    if (!relocations)
      return relocations.takeError();
    for (const ElfRelocation &relocation : *relocations) {
      if (relocation.symbol >= symbols_.size())
        continue;
      // The assembler refers to a local symbol by its section.
      const ElfSymbol *target = &symbols_[relocation.symbol];
      if (auto local =
              defined_.find({target->section, target->record.st_value + relocation.addend});
          target->record.getType() == elf::STT_SECTION && local != defined_.end())
        target = local->second;
      addresses_[{table.header.sh_info, relocation.offset}] = target;
    }
    return Error::success();
  }

  /// None if another file has them.
  Expected<Words> wordsOf(const ElfSymbol &symbol) const {
    Words words;
    if (symbol.isUndefined())
      return words;
    auto section = file_.section(symbol.section, symbol.name);
    if (!section)
      return section.takeError();
    if (section->contents.empty())
      return words;
    uint64_t place = symbol.record.st_value;
    auto numbers = readRecords<int64_t>(section->contents, place - section->header.sh_addr,
                                        symbol.record.st_size / 8, symbol.name);
    if (!numbers)
      return numbers.takeError();
    for (int64_t number : *numbers) {
      auto address = addresses_.find({symbol.section, std::exchange(place, place + 8)});
      words.push_back(address == addresses_.end() ? Word{number, nullptr}
                                                  : Word{0, address->second});
    }
    return words;
  }

  HostSymbol hostSymbol(const ElfSymbol &symbol) const {
    return {symbol.unversionedName().str(),
            symbol.record.getBinding() == elf::STB_LOCAL ? unit_.str() : ""};
  }

  std::string keyOfSubject(const ElfSymbol &symbol) const {
    MangledName name(symbol.unversionedName());
    return name.root() && name.root()->parts.size() == 1 ? keys_.of(*name.root()->parts.front())
                                                         : "";
  }

  /// The first word tells the kind of information, and the second is the name.
  void addType(const ElfSymbol &symbol, const Words &words) {
    HostTypes::Type &type = types_.types.emplace_back(hostSymbol(symbol), keyOfSubject(symbol));
    StringRef kind = !words.empty() && words[0].target ? words[0].target->name : "";
    auto addBase = [&](const Word &base, int64_t offsetAndFlags) {
      constexpr int64_t isVirtual = 1, isPublic = 2;
      if (base.target && isType(*base.target))
        type.bases.push_back({hostSymbol(*base.target), offsetAndFlags >> 8,
                              bool(offsetAndFlags & isVirtual), bool(offsetAndFlags & isPublic)});
      else
        type.isDescribed = false;
    };
    type.isDescribed = kind.contains("_class_type_info");
    if (kind.contains("__si_class_type_info") && words.size() == 3)
      addBase(words[2], /*public, at offset 0*/ 2);
    if (kind.contains("__vmi_class_type_info"))
      for (size_t index = 3; index + 1 < words.size(); index += 2)
        addBase(words[index], words[index + 1].number);
  }

  void addVtable(const ElfSymbol &symbol, const Words &words) {
    HostTypes::Vtable &vtable =
        types_.vtables.emplace_back(hostSymbol(symbol), keyOfSubject(symbol));
    for (auto [index, word] : llvm::enumerate(words)) {
      vtable.numbers.push_back(word.number);
      if (index && word.target && isType(*word.target)) {
        vtable.type = hostSymbol(*word.target);
        vtable.points.push_back(index + 1);
      }
    }
    if (vtable.points.empty())
      vtable.numbers.clear();
  }

  const ElfFile &file_;
  ArrayRef<ElfSymbol> symbols_;
  const EntityKeys &keys_;
  StringRef unit_;
  std::map<Place, const ElfSymbol *> defined_, addresses_;
  std::set<uint32_t> sections_;
  HostTypes types_;
};

} // namespace

Expected<HostTypes> readHostTypes(const ElfFile &file, ArrayRef<ElfSymbol> symbols,
                                  const EntityKeys &keys, StringRef unit) {
  return TypeReader(file, symbols, keys, unit).read();
}

} // namespace ptxopt
