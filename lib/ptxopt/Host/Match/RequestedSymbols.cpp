#include "ptxopt/Host/Match/RequestedSymbols.h"

#include "ptxopt/Host/Source/HostRequests.h"
#include "ptxopt/Support/Bytes.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace ptxopt {
namespace {

constexpr std::array<StringRef, 3> allRequests = {typeRequestName, vtableRequestName,
                                                  functionRequestSection};

/// Sections are the nodes. An undefined symbol is one too, numbered after them.
class ReferenceGraph {
public:
  using Nodes = llvm::SetVector<size_t>;

  static Expected<ReferenceGraph> read(const ElfFile &object) {
    ReferenceGraph graph(object);
    if (Error error = object.symbols().moveInto(graph.symbols))
      return error;
    for (const ElfSection &table : object.sections()) {
      if (table.header.sh_type != elf::SHT_RELA)
        continue;
      auto relocations = object.relocations(table);
      if (!relocations)
        return relocations.takeError();
      for (const ElfRelocation &relocation : *relocations)
        if (relocation.symbol < graph.symbols.size()) {
          graph.edges_[table.header.sh_info].push_back(graph.nodeOf(relocation.symbol));
          if (object.header().e_machine == elf::EM_X86_64 && relocation.type == elf::R_X86_64_PC32)
            graph.byDistance.insert(relocation.symbol);
        }
    }
    return graph;
  }

  size_t nodeOf(size_t symbol) const {
    return symbols[symbol].isUndefined() ? object_.sections().size() + symbol
                                         : symbols[symbol].section;
  }

  /// What only these lead to: the sections of these names, and the symbols with one in theirs.
  Nodes findOnlyFor(ArrayRef<StringRef> names) const {
    Nodes roots;
    for (auto [index, symbol] : llvm::enumerate(symbols))
      if (llvm::any_of(names, [&](StringRef name) { return symbol.name.contains(name); }) &&
          symbol.section < object_.sections().size() &&
          object_.sections()[symbol.section].name.ends_with(symbol.name))
        roots.insert(nodeOf(index));
    for (StringRef name : names)
      if (const ElfSection *section = object_.findSection(name))
        roots.insert(section->index);
    Nodes requested = reach(roots, {}), others;
    for (const ElfSection &section : object_.sections())
      if (section.header.sh_flags & elf::SHF_ALLOC && !requested.contains(section.index) &&
          !section.name.starts_with(".eh_frame") && !section.name.ends_with(".ptxopt"))
        others.insert(section.index);
    for (const ElfSymbol &symbol : symbols)
      if (symbol.record.getBinding() == elf::STB_GLOBAL && !symbol.isUndefined())
        others.insert(symbol.section);
    requested.set_subtract(reach(others, roots));
    return requested;
  }

  std::vector<ElfSymbol> symbols;
  /// Those that something finds by their distance from itself.
  llvm::DenseSet<size_t> byDistance;

private:
  explicit ReferenceGraph(const ElfFile &object) : object_(object) {}

  Nodes reach(Nodes nodes, const Nodes &barriers) const {
    for (size_t next = 0; next < nodes.size(); ++next)
      if (auto edges = edges_.find(nodes[next]); edges != edges_.end())
        for (size_t node : edges->second)
          if (!barriers.contains(node))
            nodes.insert(node);
    return nodes;
  }

  const ElfFile &object_;
  std::map<size_t, std::vector<size_t>> edges_;
};

} // namespace

Expected<llvm::StringSet<>> findRequestedSymbols(const ElfFile &object) {
  Expected<ReferenceGraph> graph = ReferenceGraph::read(object);
  if (!graph)
    return graph.takeError();
  ReferenceGraph::Nodes requested = graph->findOnlyFor(allRequests);
  llvm::StringSet<> names;
  for (auto [index, symbol] : llvm::enumerate(graph->symbols))
    if (requested.contains(graph->nodeOf(index)))
      names.insert(symbol.name);
  return names;
}

Expected<RequestEffects> findRequestEffects(const ElfFile &object) {
  Expected<ReferenceGraph> graph = ReferenceGraph::read(object);
  if (!graph)
    return graph.takeError();
  ReferenceGraph::Nodes requested = graph->findOnlyFor(allRequests);
  RequestEffects effects;
  for (auto [index, symbol] : llvm::enumerate(graph->symbols))
    if (symbol.isUndefined())
      effects.needsDistanceOfImport |=
          graph->byDistance.contains(index) && requested.contains(graph->nodeOf(index));
    // A function's own static variables are initialized only when it runs.
    else if (symbol.record.getType() == elf::STT_OBJECT && symbol.name.starts_with("_ZGV") &&
             !symbol.name.starts_with("_ZGVZ"))
      effects.initializers.insert(symbol.name.str());
  return effects;
}

/// Keeps the linker from taking the groups of these sections in place of another file's.
static void dissolveGroups(const ElfFile &object, const llvm::DenseSet<uint32_t> &sections,
                           std::string &bytes) {
  for (const ElfSection &group : object.sections())
    if (group.header.sh_type == elf::SHT_GROUP)
      for (size_t at = 4; at + 4 <= group.contents.size(); at += 4)
        if (sections.contains(recordAt<uint32_t>(group.contents, at)))
          writeRecord(bytes, group.header.sh_offset, uint32_t(0));
}

/// Makes weak and undefined what only requests need from other files, and the definitions of theirs
/// that are chosen.
static std::string withdraw(const ElfFile &object, const ReferenceGraph &graph,
                            function_ref<bool(const ElfSymbol &)> isChosen) {
  std::string bytes = object.bytes().str();
  const ElfSection *table = object.findSection(".symtab");
  ReferenceGraph::Nodes requested = graph.findOnlyFor(allRequests);
  llvm::DenseSet<uint32_t> withdrawn;
  for (auto [index, symbol] : llvm::enumerate(graph.symbols)) {
    elf::Elf64_Sym record = symbol.record;
    if (!table || record.getBinding() == elf::STB_LOCAL || !requested.contains(graph.nodeOf(index)))
      continue;
    if (!symbol.isUndefined()) {
      if (!isChosen(symbol))
        continue;
      withdrawn.insert(symbol.section);
      record.st_shndx = elf::SHN_UNDEF;
      record.st_value = record.st_size = 0;
      record.st_other = elf::STV_DEFAULT;
    }
    record.setBinding(elf::STB_WEAK);
    writeRecord(bytes, table->header.sh_offset + index * sizeof record, record);
  }
  dissolveGroups(object, withdrawn, bytes);
  return bytes;
}

Expected<std::string> withHarmlessRequests(const ElfFile &object, const llvm::StringSet<> &stubs) {
  Expected<ReferenceGraph> graph = ReferenceGraph::read(object);
  if (!graph)
    return graph.takeError();
  ReferenceGraph::Nodes types = graph->findOnlyFor({typeRequestName}),
                        slots = graph->findOnlyFor({vtableRequestName});
  return withdraw(object, *graph, [&](const ElfSymbol &symbol) {
    return types.contains(symbol.section) ||
           (slots.contains(symbol.section) && stubs.contains(symbol.name));
  });
}

Expected<std::string> withoutRequestedDefinitions(const ElfFile &object,
                                                  const llvm::StringSet<> &names) {
  Expected<ReferenceGraph> graph = ReferenceGraph::read(object);
  if (!graph)
    return graph.takeError();
  return withdraw(object, *graph,
                  [&](const ElfSymbol &symbol) { return names.contains(symbol.name); });
}

} // namespace ptxopt
