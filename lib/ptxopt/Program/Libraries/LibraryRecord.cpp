#include "ptxopt/Program/Libraries/LibraryRecord.h"

#include "ptxopt/Analysis/References.h"
#include "ptxopt/Program/Units/PackedRecord.h"
#include "ptxopt/Program/Units/RecordFields.h"

namespace ptxopt {

// Users' libraries hold these names, so none may change its meaning.

void describeFields(LibraryRecord &record, auto &&field) {
  field("units", record.units);
  field("flags", record.flags);
  field("facts", record.facts);
  field("types", record.types);
  field("loadedUnits", record.loadedUnits);
  field("imports", record.imports);
  field("symbols", record.symbols);
  field("strongSymbols", record.strongSymbols);
}

void describeFields(ProgramFacts &facts, auto &&field) {
  field("host", facts.host);
  field("users", facts.users);
  field("calledOnHost", facts.calledOnHost);
  field("requestedFunctions", facts.requestedFunctions);
  field("plainFiles", facts.plainFiles);
  field("overridden", facts.overridden);
  field("exported", facts.exported);
}

void describeFields(LoadedUnit &unit, auto &&field) {
  field("values", unit.values);
  field("targets", unit.targets);
  field("places", unit.places);
  field("vtableOffsets", unit.vtableOffsets);
}

void describeFields(KnownTarget &target, auto &&field) {
  field("holder", target.holder);
  field("function", target.function);
}

static constexpr RecordKind libraryKind = {0x4c585450, 1, "a library's record"}; // "PTXL"

template <class T> static void visitSymbols(T &value, function_ref<void(HostSymbol &)> visit) {
  if constexpr (std::same_as<T, HostSymbol>) {
    visit(value);
  } else if constexpr (std::same_as<T, std::string> || fields::Number<T>) {
    return;
  } else if constexpr (fields::Optional<T>) {
    if (value)
      visitSymbols(*value, visit);
  } else if constexpr (fields::Map<T>) {
    for (auto &entry : value)
      visitSymbols(entry.second, visit);
  } else if constexpr (requires { typename T::key_type; }) {
    std::vector<typename T::key_type> elements(value.begin(), value.end());
    visitSymbols(elements, visit);
    value = T(elements.begin(), elements.end());
  } else if constexpr (std::ranges::range<T>) {
    for (auto &element : value)
      visitSymbols(element, visit);
  } else {
    describeFields(value, [&](StringRef, auto &field) { visitSymbols(field, visit); });
  }
}

void LibraryRecord::forEachSymbol(function_ref<void(HostSymbol &)> visit) {
  visitSymbols(*this, visit);
}

namespace {

class RecordBuilder {
public:
  RecordBuilder(const LinkedProgram &program, const JoinPlan &plan, const LinkedCode &code)
      : program_(program), plan_(plan), code_(code) {}

  LibraryRecord run(const PassFlags &flags) {
    record_ = {program_.units, flags, plan_.facts, program_.facts.types, code_.loadedUnits};
    for (const Variant &variant : plan_.variants())
      readCode(variant);
    for (auto [index, unit] : llvm::enumerate(plan_.units))
      for (size_t record : unit.records)
        prune(record_.units[record], matter_.contains(index));
    std::erase_if(record_.facts.exported, [&](auto &name) { return !defined_.contains(name); });
    for (const std::string &name : declared_)
      if (!defined_.contains(name))
        record_.imports.push_back({name});
    if (record_.servesOtherFiles())
      listSymbols();
    return std::move(record_);
  }

private:
  void readCode(const Variant &variant) {
    for (auto [unit, code, needs] : llvm::enumerate(variant.units, variant.needs)) {
      if (!code)
        continue;
      record_.loadedUnits[unit].values[code->sourcesKey()] = plan_.values->tableOf(*code);
      if (code->usesPointers() || !needs.offered.empty())
        matter_.insert(unit);
      for (size_t lender : llvm::make_first_range(needs.code))
        if (lender != unit)
          matter_.insert(lender);
      for (Function *function : code->kept().functions())
        (needsAnotherUnit(*function) ? declared_ : defined_).insert(function->name().str());
      for (size_t index = 0; index < plan_.facts.host.functions.size(); ++index)
        if (code->deviceVersionOf(index))
          onDevice_.insert(index);
    }
  }

  /// A file holds no PTX for a GPU unless its owner has asked for that.
  void prune(UnitRecord &unit, bool matters) {
    llvm::erase_if(unit.images, [&](const auto &image) { return !matters || !image.isPtx; });
    record_.lacksPtx |= matters && unit.images.empty();
    for (size_t source = 0; source < unit.ptx.size(); ++source)
      if (llvm::none_of(unit.images, [&](const auto &image) { return image.source == source; }))
        unit.ptx[source] = unit.keptPtx[source] = {};
    unit.rewrittenPtx = unit.sourceOptions = {};
    unit.placeholders = {};
  }

  /// To name a symbol that the linker would drop could bring in references that nothing resolves.
  void listSymbols() {
    llvm::StringMap<const ElfSymbol *> linked;
    for (const ElfSymbol &symbol : program_.symbols)
      linked[symbol.unversionedName()] = &symbol;
    // A shared library exports many functions that are of no use to any kernel.
    std::set<HostSymbol> idle;
    for (auto [index, function] : llvm::enumerate(plan_.facts.host.functions))
      if (!onDevice_.contains(index) && plan_.facts.users[index].empty() &&
          !plan_.facts.inLibraries.contains(function.symbol.name))
        idle.insert(function.symbol);

    std::set<HostSymbol> symbols(record_.imports.begin(), record_.imports.end());
    record_.forEachSymbol([&](const HostSymbol &symbol) {
      if (!symbol.name.empty() && linked.contains(symbol.name) && !idle.contains(symbol) &&
          isInLocals(symbol))
        symbols.insert(symbol);
    });
    for (const HostValue &value : llvm::make_second_range(code_.placeholders))
      if (!value.symbol.name.empty())
        symbols.insert(value.symbol);
    record_.symbols.assign(symbols.begin(), symbols.end());
    for (const HostSymbol &symbol : symbols)
      if (const ElfSymbol *found = linked.lookup(symbol.name);
          found && !found->isUndefined() && found->record.getBinding() == elf::STB_GLOBAL)
        record_.strongSymbols.insert(symbol.name);
    for (const UnitRecord &unit : record_.units)
      record_.strongSymbols.insert(unit.host->weakFunctions.begin(),
                                   unit.host->weakFunctions.end());
  }

  /// Only a unit's own array can give the address of a symbol that is local to it.
  bool isInLocals(const HostSymbol &symbol) const {
    auto locals = plan_.facts.locals.find(symbol.unit);
    return symbol.unit.empty() || (locals != plan_.facts.locals.end() &&
                                   std::ranges::binary_search(locals->second, symbol));
  }

  const LinkedProgram &program_;
  const JoinPlan &plan_;
  const LinkedCode &code_;
  LibraryRecord record_;
  /// The units that a link at load time may read.
  std::set<size_t> matter_;
  /// The host's functions that have a device version.
  std::set<size_t> onDevice_;
  std::set<std::string> declared_, defined_;
};

} // namespace

LibraryRecord LibraryRecord::create(const LinkedProgram &program, const PassFlags &flags,
                                    const JoinPlan &plan, const LinkedCode &code) {
  return RecordBuilder(program, plan, code).run(flags);
}

bool LibraryRecord::servesOtherFiles() const {
  auto isImported = [&](const HostSymbol &symbol) {
    return facts.inLibraries.contains(symbol.name);
  };
  auto inheritsImport = [&](const HostVtable &vtable) {
    return llvm::any_of(vtable.words, [&](const HostVtable::Word &word) {
      return word.function && isImported(facts.host.functions[*word.function].symbol);
    });
  };
  // With no code of its own, a file may still make classes and tables for a library's kernels.
  return llvm::any_of(units, [](const UnitRecord &unit) { return !unit.images.empty(); }) ||
         llvm::any_of(facts.host.vtables, inheritsImport) ||
         llvm::any_of(
             facts.host.tables,
             [&](const HostTable &table) { return llvm::any_of(table.functions, isImported); }) ||
         (!facts.inLibraries.empty() && facts.host.hasVirtualBases());
}

Expected<std::string> LibraryRecord::pack() const {
  return packRecord(libraryKind, packFields(*this));
}

/// Whether each index in the record is within its list.
static bool isSound(const LibraryRecord &record) {
  const ProgramFacts &facts = record.facts;
  auto isUnit = [&](size_t unit) { return unit < record.units.size(); };
  return llvm::all_of(record.units, [](auto &unit) { return unit.host && unit.isSound(); }) &&
         facts.host.isSound() && facts.users.size() == facts.host.functions.size() &&
         llvm::all_of(facts.users, [&](auto &users) { return llvm::all_of(users, isUnit); }) &&
         record.loadedUnits.size() == Unit::collect(record.units).size();
}

Expected<LibraryRecord> LibraryRecord::unpack(StringRef bytes) {
  Expected<std::string> text = unpackRecord(libraryKind, bytes);
  if (!text)
    return text.takeError();
  std::optional<LibraryRecord> record = unpackFields<LibraryRecord>(*text);
  if (record && isSound(*record))
    return std::move(*record);
  return libraryKind.damaged();
}

} // namespace ptxopt
