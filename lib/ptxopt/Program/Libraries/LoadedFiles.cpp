#include "ptxopt/Program/Libraries/LoadedFiles.h"

#include "ptxopt/Host/Match/VtableLayouts.h"
#include "ptxopt/Support/Demangle.h"

namespace ptxopt {
namespace {

bool isTypeOfAllFiles(const HostSymbol &symbol) {
  return symbol.unit.empty() && StringRef(symbol.name).starts_with("_ZTI") &&
         !isLocalToUnit(symbol.name);
}

/// The file whose account of a vtable is used.
struct Source {
  bool isOfUnit = false, isOwner = false;
  size_t file = 0;

  auto rank() const { return std::pair(isOfUnit, isOwner); }
};

class Merger {
public:
  explicit Merger(const LinkRequest &request) : request_(request) {}

  Expected<LoadedFiles> run() {
    for (const LinkRequest::File &file : request_.files) {
      if (Error error = LibraryRecord::unpack(file.record).moveInto(records_.emplace_back()))
        return error;
      if (file.owners.size() != records_.back().symbols.size() ||
          llvm::any_of(file.owners, [&](size_t owner) { return owner >= request_.files.size(); }))
        return makeError("a library's record does not agree with its start-up code");
    }
    if (request_.file >= records_.size() ||
        request_.unit >= records_[request_.file].loadedUnits.size())
      return makeError("the request names no unit");

    // The host code beside the kernel compares types by its own information.
    scope(request_.file);
    for (size_t file = 0; file < records_.size(); ++file)
      if (file != request_.file)
        scope(file);
    all_.flags = records_[request_.file].flags;
    all_.facts.host.isLinked = all_.facts.host.mayMeetOtherFiles = all_.facts.mayImportAny = true;
    all_.facts.host.hasDistinctLowHalves = request_.comparesLowHalves;
    for (size_t file = 0; file < records_.size(); ++file)
      add(file);
    clearUnknownLayouts();
    for (size_t index : ordinary_)
      all_.facts.requestedFunctions.erase(index);
    all_.facts.types = ProgramTypes(all_.units, all_.types);
    return std::move(all_);
  }

private:
  /// Gives each symbol of the record the file that defines it.
  void scope(size_t file) {
    LibraryRecord &record = records_[file];
    std::map<HostSymbol, size_t> owners;
    for (auto [index, symbol, owner] : llvm::enumerate(record.symbols, request_.files[file].owners))
      owners[symbol] = !symbol.unit.empty()       ? file
                       : isTypeOfAllFiles(symbol) ? chooseTypeInfo(file, index)
                                                  : owner;
    record.forEachSymbol([&](HostSymbol &symbol) {
      auto owner = owners.find(symbol);
      symbol.file = owner == owners.end() ? file : owner->second;
    });

    using enum LinkAnswer::Value::Kind;
    for (auto [index, symbol] : llvm::enumerate(record.symbols))
      all_.sources.emplace(symbol, LinkAnswer::Value{Symbol, file, 0, index});
    for (auto [unit, loaded] : llvm::enumerate(record.loadedUnits))
      for (auto [index, place] : llvm::enumerate(loaded.places))
        all_.sources.emplace(place, LinkAnswer::Value{Variable, file, unit, index});
  }

  /// Returns the file whose address for this type information stands for those of all files.
  size_t chooseTypeInfo(size_t file, size_t symbol) {
    const std::string &name = records_[file].symbols[symbol].name;
    size_t holder = request_.files[file].owners[symbol];
    auto [chosen, isFirst] = typeOwners_.try_emplace(name, file);
    if (typeInfos_.emplace(name, holder).second && !isFirst) {
      HostSymbol copy{name, {}, file};
      all_.sources.emplace(copy,
                           LinkAnswer::Value{LinkAnswer::Value::Kind::Symbol, file, 0, symbol});
      all_.facts.typeCopies.emplace(copy, HostSymbol{name, {}, chosen->second});
    }
    return chosen->second;
  }

  void add(size_t file) {
    LibraryRecord &record = records_[file];
    size_t firstRecord = all_.units.size();
    std::vector<size_t> indices = addFunctions(file, firstRecord);
    addClasses(file, indices);
    addOverridden(file, firstRecord);

    ProgramFacts &facts = all_.facts;
    facts.calledOnHost.merge(record.facts.calledOnHost);
    facts.plainFiles.merge(record.facts.plainFiles);
    facts.exported.insert(record.facts.exported.begin(), record.facts.exported.end());
    facts.host.trialAddresses.merge(record.facts.host.trialAddresses);
    for (LoadedUnit &unit : record.loadedUnits)
      facts.host.trialAddresses.merge(unit.vtableOffsets);
    for (const HostSymbol &import : record.imports) {
      facts.imports[{file, import.name}] = definerOf(import);
      facts.inLibraries.try_emplace(import.name);
    }

    if (file == request_.file)
      all_.linkedUnit = all_.loadedUnits.size() + request_.unit;
    llvm::append_range(all_.loadedUnits, record.loadedUnits);
    for (UnitRecord &unit : record.units)
      all_.units.emplace_back(std::move(unit)).file = file;
    all_.types.push_back(std::move(record.types));
  }

  /// A program that is not position-independent has a stub for a library's function if it takes
  /// its address. All files then have the stub's address for it, the library too.
  size_t definerOf(const HostSymbol &import) const {
    if (!records_[import.file].facts.exported.contains(import.name))
      for (auto [file, record] : llvm::enumerate(records_))
        if (record.facts.exported.contains(import.name) &&
            llvm::is_contained(record.symbols, import))
          return file;
    return import.file;
  }

  /// Returns the new index of each.
  std::vector<size_t> addFunctions(size_t file, size_t firstRecord) {
    const ProgramFacts &own = records_[file].facts;
    ProgramFacts &facts = all_.facts;
    std::vector<size_t> indices;
    for (auto [index, function, users] : llvm::enumerate(own.host.functions, own.users)) {
      auto [entry, isNew] = functions_.try_emplace(function.symbol, facts.host.functions.size());
      size_t merged = indices.emplace_back(entry->second);
      if (isNew) {
        facts.host.functions.push_back(function);
        facts.users.emplace_back();
        facts.files.push_back({function.symbol.file});
      }
      facts.host.functions[merged].isAddressTaken |= function.isAddressTaken;
      facts.host.functions[merged].isStub |= function.isStub;
      facts.files[merged].insert(file);
      for (size_t user : users)
        facts.users[merged].push_back(firstRecord + user);
      (own.requestedFunctions.contains(index) ? facts.requestedFunctions : ordinary_)
          .insert(merged);
    }
    return indices;
  }

  void addClasses(size_t file, ArrayRef<size_t> indices) {
    HostProgram &own = records_[file].facts.host, &host = all_.facts.host;
    llvm::StringSet<> ofUnits;
    for (const UnitRecord &unit : records_[file].units) {
      for (const HostVtable &vtable : unit.host->vtables)
        ofUnits.insert(vtable.symbol.name);
      noteDiffering(*unit.host);
    }
    for (HostVtable &vtable : own.vtables) {
      for (auto &word : llvm::concat<HostVtable::Word>(vtable.words, vtable.deviceWords))
        if (word.function)
          word.function = indices[*word.function];
      auto [entry, isNew] = vtables_.try_emplace(vtable.symbol, host.vtables.size());
      HostVtable &merged = isNew ? host.vtables.emplace_back() : host.vtables[entry->second];
      bool isUsed = merged.isUsed || vtable.isUsed;
      // Only a unit with the pass has given a class the device's layout, and its members' code.
      Source source{ofUnits.contains(vtable.symbol.name) || !vtable.deviceWords.empty(),
                    vtable.symbol.file == file, file};
      if (Source &best = vtableSources_[entry->second]; isNew || source.rank() > best.rank()) {
        merged = vtable;
        best = source;
      }
      merged.isUsed = isUsed;
    }
    for (const HostTable &table : own.tables)
      if (tables_.insert(table.symbol).second)
        host.tables.push_back(table);
    for (const auto &[name, bases] : own.bases)
      host.bases[name].insert(bases.begin(), bases.end());
    // The file's own link has given its vtables the device's layouts.
    own.vtables = own.deviceVtables = {};
    mergeLayouts(host, own, {});
  }

  void noteDiffering(const HostProgram &unit) {
    auto note = [&](const HostSymbol &symbol) {
      if (unit.mayHaveOtherSlots(symbol.name))
        differing_.insert(symbol.name);
    };
    for (const HostVtable &vtable :
         llvm::concat<const HostVtable>(unit.vtables, unit.deviceVtables))
      note(vtable.symbol);
    for (const HostFunction &function : unit.functions)
      note(function.symbol);
  }

  /// A plain C++ file may build a class that another file knows to have other slots on the device,
  /// or derive from one. A call through such a vtable has to stop.
  void clearUnknownLayouts() {
    HostProgram &host = all_.facts.host;
    for (const auto &[index, source] : vtableSources_) {
      HostVtable &vtable = host.vtables[index];
      const HostProgram &own = records_[source.file].facts.host;
      auto isNews = [&](StringRef name) {
        return differing_.contains(name) && !own.mayHaveOtherSlots(name);
      };
      if (!source.isOfUnit &&
          (isNews(vtable.symbol.name) || llvm::any_of(vtable.words, [&](const auto &word) {
             return word.function && isNews(host.functions[*word.function].symbol.name);
           })))
        vtable.forgetSlots();
    }
  }

  /// A function that two files define, as when both hold one static library, runs with the
  /// variables of the file whose version the host uses.
  void addOverridden(size_t file, size_t firstRecord) {
    const LibraryRecord &record = records_[file];
    for (const auto &[name, units] : record.facts.overridden)
      for (size_t unit : units)
        all_.facts.overridden[name].push_back(firstRecord + unit);
    for (const HostSymbol &symbol : record.symbols)
      if (symbol.file != file && record.strongSymbols.contains(symbol.name) &&
          records_[symbol.file].facts.exported.contains(symbol.name))
        for (size_t unit = 0; unit < record.units.size(); ++unit)
          all_.facts.overridden[symbol.name].push_back(firstRecord + unit);
  }

  const LinkRequest &request_;
  std::vector<LibraryRecord> records_;
  LoadedFiles all_;
  llvm::StringMap<size_t> typeOwners_;
  /// The name of each type information, with each file that holds a copy.
  std::set<std::pair<std::string, size_t>> typeInfos_;
  std::map<HostSymbol, size_t> functions_, vtables_;
  std::map<size_t, Source> vtableSources_;
  /// The vtables and the members of the classes that have other slots on the device.
  llvm::StringSet<> differing_;
  std::set<HostSymbol> tables_;
  /// The functions that some file has for more than a request.
  std::set<size_t> ordinary_;
};

} // namespace

Expected<LoadedFiles> LoadedFiles::read(const LinkRequest &request) {
  return Merger(request).run();
}

} // namespace ptxopt
