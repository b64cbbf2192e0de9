#include "ptxopt/Program/Join/JointModule.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Driver/Assemble/StackReserve.h"
#include "ptxopt/IR/Clone.h"
#include "ptxopt/IR/DeclarationOrder.h"
#include "ptxopt/Linker/Link.h"
#include "ptxopt/Program/Join/GroupNames.h"
#include "ptxopt/Transforms/Expose/AddressTable.h"
#include "ptxopt/Transforms/Utils/ConstantBank.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

static bool isImport(const Member &member, const Symbol &symbol) {
  return llvm::any_of(member.source.imports,
                      [&](const UnitModule::Import &each) { return each.copy == &symbol; });
}

namespace {

/// Constants of the whole group that have to lie in one state space.
struct Tie {
  std::vector<std::string> names;
  uint64_t bytes = 0;
  bool canMove = true;
};

class BankSharer {
public:
  Error add(Member &member) {
    DiagnosticEngine unheard([](const Diagnostic &) {});
    auto module = member.source.make(unheard);
    if (!module)
      return module.takeError();
    std::vector<Entry> &entries = entries_.emplace_back();
    for (ConstantClasses classes(**module); const ConstantClasses::Class &each : classes.classes())
      for (Variable *variable : each.variables) {
        std::string name = member.source.nameInUnit(*variable).str();
        tied_.unionSets(name, member.source.nameInUnit(*each.variables.front()).str());
        entries.push_back(
            {name, constantBytes(*variable), isImport(member, *variable), each.canMove});
      }
    return Error::success();
  }

  void decide(MutableArrayRef<Member> members) {
    std::map<std::string, Tie> byLeader;
    uint64_t total = 0;
    for (const std::vector<Entry> &entries : entries_)
      for (const Entry &entry : entries) {
        Tie &tie = byLeader[tied_.getLeaderValue(entry.name)];
        tie.names.push_back(entry.name);
        tie.canMove &= entry.canMove;
        tie.bytes += entry.isImport ? 0 : entry.bytes;
        total += entry.isImport ? 0 : entry.bytes;
      }

    std::vector<Tie> ties;
    llvm::append_range(ties, llvm::make_second_range(byLeader));
    std::ranges::stable_sort(ties, std::greater(), &Tie::bytes);
    llvm::StringSet<> moved;
    for (bool overflows = total > constantBankSize; const Tie &tie : ties)
      if (overflows && tie.canMove && total + roomForPasses > constantBankSize) {
        moved.insert(tie.names.begin(), tie.names.end());
        total -= tie.bytes;
      }

    for (auto [member, entries] : llvm::zip(members, entries_)) {
      member.source.movedConstants = moved;
      member.constantBytes =
          (constantBankSize - std::min(total, constantBankSize)) / members.size();
      for (const Entry &entry : entries)
        member.constantBytes += moved.contains(entry.name) ? 0 : entry.bytes;
    }
  }

private:
  struct Entry {
    std::string name;
    uint64_t bytes;
    bool isImport, canMove;
  };

  /// For each member.
  std::vector<std::vector<Entry>> entries_;
  llvm::EquivalenceClasses<std::string> tied_;
};

} // namespace

Error shareConstantBank(MutableArrayRef<Member> members) {
  BankSharer sharer;
  for (Member &member : members)
    if (Error error = sharer.add(member))
      return error;
  sharer.decide(members);
  return Error::success();
}

/// Gives the symbol the name, and whatever had that another.
static void claimName(Module &module, Symbol &symbol, StringRef name) {
  if (Symbol *holder = module.lookUp(name); holder && holder != &symbol)
    module.rename(*holder, module.uniqueName(name));
  module.rename(symbol, name);
}

static bool isIn(const Module &module, const Symbol *symbol) {
  return symbol && module.lookUp(symbol->name()) == symbol;
}

/// Null if the passes have removed it, or the copy.
static Symbol *findOriginal(ArrayRef<Member> members, const Member &borrower,
                            const UnitModule::Import &import) {
  const Member *owner = llvm::find_if(
      members, [&](const Member &each) { return each.source.unit() == import.owner; });
  Symbol *original = owner->source.ownSymbol(import.name);
  return isIn(*owner->module, original) && isIn(*borrower.module, import.copy) ? original : nullptr;
}

/// Gives each symbol a name of its own in the group, as what the host registers has already. nvlink
/// confuses even file-local functions of one name.
static void separateNames(MutableArrayRef<Member> members) {
  llvm::DenseSet<const Symbol *> exported;
  for (const Member &member : members)
    for (const UnitModule::Import &import : member.source.imports)
      exported.insert(findOriginal(members, member, import));

  llvm::StringSet<> taken;
  for (Member &member : members)
    for (Symbol *symbol : member.module->symbols()) {
      Linkage &linkage = linkageOf(*symbol);
      if (linkage == Linkage::Extern || (isa<Variable>(symbol) && isImport(member, *symbol)))
        continue;
      size_t unit = member.source.unit();
      bool isForHost = member.source.isOwn(*symbol) && isRegistered(*symbol);
      if (isForHost || linkage != Linkage::Internal || exported.contains(symbol))
        linkage = Linkage::Visible;
      if (symbol->name() == PTXOPT_TABLE_NAME)
        member.module->rename(*symbol, PTXOPT_UNIT_TABLE_PREFIX + std::to_string(unit));
      else if (!isForHost && !isStackReserve(symbol) && !symbol->name().starts_with(placesPrefix) &&
               (linkage == Linkage::Visible || !taken.insert(symbol->name()).second))
        claimName(*member.module, *symbol, nameInGroup(symbol->name(), unit));
    }
}

void connect(MutableArrayRef<Member> members) {
  separateNames(members);
  for (Member &member : members) {
    Module &module = *member.module;
    llvm::DenseMap<Symbol *, Function *> declarations;
    for (const UnitModule::Import &import : member.source.imports) {
      Symbol *original = findOriginal(members, member, import);
      if (!original)
        continue;
      if (auto *variable = dyn_cast<Variable>(import.copy)) {
        claimName(module, *variable, original->name());
        variable->linkage = Linkage::Extern;
        variable->initializer = nullptr;
        continue;
      }
      Function &declaration = module.addFunction(module.uniqueLocalName());
      claimName(module, declaration, original->name());
      declaration.linkage = Linkage::Extern;
      declaration.signature = cast<Function>(import.copy)->signature;
      declarations[import.copy] = &declaration;
    }
    for (Symbol *user : module.symbols())
      forEachFunctionAddress(*user, [&](Operand &operand, Function &function) {
        if (Function *declaration = declarations.lookup(&function))
          operand.setSymbol(declaration);
      });
    orderDeclarations(module);
  }
}

Expected<std::unique_ptr<Module>> linkMembers(ArrayRef<Member> members) {
  std::vector<LinkInput> inputs;
  std::vector<std::string> tables;
  for (const Member &member : members) {
    for (const Variable *table : addressTables(*member.module))
      tables.push_back(table->name().str());
    inputs.push_back({cloneModule(*member.module)});
  }
  if (!tables.empty()) {
    const Module &first = *inputs.front().module;
    auto index = std::make_unique<Module>(llvm::MemoryBuffer::getMemBuffer("", PTXOPT_INDEX_NAME));
    index->version = first.version;
    index->targets = first.targets;
    index->addressSize = first.addressSize;
    addAddressTableIndex(*index, tables);
    inputs.push_back({std::move(index)});
  }
  // Units with debug information are assembled apart, and keep it in their cubin.
  DiagnosticEngine unheard([](const Diagnostic &) {});
  Expected<LinkedModule> linked = linkModules(std::move(inputs), unheard);
  if (!linked)
    return linked.takeError();
  return std::move(linked->module);
}

} // namespace ptxopt
