// expose-fnaddr: adds a table from which the host reads where each kernel and function lies.
//
//   .visible .global .align 8 .u64 __ptxopt_fnaddr_table[] = {<header>, k, 0, <name and kind>,
//   ...};
//
// Listing a function takes its address, which asks more of a module than calling it does. So the
// pass also raises an old version and target, repairs signatures, and limits registers.
// Driver/Assemble makes the addresses real.

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Runtime/unit.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/NameFilter.h"
#include "ptxopt/Transforms/Expose/AddressTable.h"
#include "ptxopt/Transforms/Expose/KernelCodeReads.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/AbiSignatures.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/RegisterLimits.h"
#include "ptxopt/Transforms/Utils/SharedMemoryBudget.h"
#include "ptxopt/Transforms/Utils/Version.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/xxhash.h"

namespace ptxopt {

static constexpr Architecture neededArchitecture{35};

/// What keeps all of the module's functions from having addresses, or nothing.
static StringRef obstacleIn(const Module &module) {
  if (std::optional<Architecture> target = module.architecture(); target && target->number < 20)
    return "a later target than sm_1x would change its arithmetic";
  for (const Variable *variable : module.variables()) {
    if (variable->space == StateSpace::Local || variable->space == StateSpace::Reg)
      return "it has .local or .reg variables outside functions";
    if (variable->constantBank && module.version < firstWithGenericInitializers)
      return "it names constant banks";
  }
  return {};
}

static void raiseVersionAndTarget(Module &module) {
  module.version = std::max(module.version, firstWithGenericInitializers);
  for (StringRef &word : module.targets)
    if (auto target = Architecture::parse(word); target && *target < neededArchitecture)
      word = module.save(neededArchitecture.name());
}

static std::optional<AddressEntry> entryFor(Symbol &symbol) {
  if (symbol.name().contains("__ptxopt_"))
    return std::nullopt;
  if (auto *function = dyn_cast<Function>(&symbol)) {
    if (!function->resolveAlias().isDefined())
      return std::nullopt;
    return AddressEntry{symbol.name().str(),
                        function->isKernel ? PTXOPT_KERNEL : PTXOPT_DEVICE_FUNCTION, function};
  }
  auto &variable = cast<Variable>(symbol);
  bool isGlobal = variable.space == StateSpace::Global;
  // The address of a managed variable is not known when the module is loaded.
  if ((!isGlobal && variable.space != StateSpace::Const) || variable.linkage == Linkage::Extern ||
      !variable.attributes.empty() || variable.isRange() || !variable.size().value_or(0))
    return std::nullopt;
  return AddressEntry{symbol.name().str(),
                      isGlobal ? PTXOPT_GLOBAL_VARIABLE : PTXOPT_CONSTANT_VARIABLE, &variable,
                      *variable.size()};
}

static void withholdImpossibleAddresses(Module &module, std::vector<AddressEntry> &entries,
                                        PassContext &context) {
  std::vector<Function *> candidates;
  for (const AddressEntry &entry : entries)
    if (entry.kind == PTXOPT_DEVICE_FUNCTION)
      candidates.push_back(cast<Function>(entry.symbol));
  if (candidates.empty())
    return;
  auto overflows = findSharedMemoryOverflows(module, context.get<CallGraph>(module), candidates);

  for (AddressEntry &entry : entries) {
    auto *function = dyn_cast<Function>(entry.symbol);
    std::string reason;
    if (function && needsNewSignature(*function))
      reason = function->signature.results.size() > 1 ? "it has several results"
                                                      : "it passes a predicate";
    else if (Function *kernel = overflows.lookup(function))
      reason = describeOverflow(*kernel);
    else
      continue;
    withholdAddress(entry, reason, module.locate(function->sourceOffset), context.diagnostics());
  }
}

/// Leaves out the addresses that cannot be taken, and prepares the module for the rest.
static void makeAddressable(Module &module, std::vector<AddressEntry> &entries,
                            PassContext &context) {
  withholdImpossibleAddresses(module, entries, context);
  StringRef obstacle = obstacleIn(module);
  if (obstacle.empty() && !conformSignaturesToAbi(module))
    obstacle = "it passes predicates or several results in a way that cannot be rewritten";
  if (obstacle.empty())
    return raiseVersionAndTarget(module);
  context.diagnostics().warn(Location{module.name().str()},
                             "the module's table holds no addresses, because " + obstacle,
                             "no-address");
  for (AddressEntry &entry : entries)
    entry.symbol = nullptr;
}

/// nvcc tailors a function that no other unit can call to the calls that it sees. A missing
/// parameter is the one trace of that in the PTX.
static void warnIfSpecialized(const Function &function, PassContext &context) {
  if (function.linkage != Linkage::Internal || function.isKernel ||
      function.signature.parameters.size() >= parameterCount(function.name()).value_or(0))
    return;
  context.diagnostics().warn(
      function.module().locate(function.sourceOffset),
      "the compiler removed parameters of '" + sourceName(function.name()) +
          "', so do not call it through the table; ptxopt-nvcc keeps it whole",
      "specialized");
}

/// The same on every run, and different for units that differ.
static std::string unitTableName(const Module &module) {
  return PTXOPT_UNIT_TABLE_PREFIX +
         llvm::utohexstr(llvm::xxh3_64bits(printModule(module)), /*LowerCase=*/true, /*Width=*/16);
}

/// Points the variable of Runtime/unit.h at the table.
static void initializeAnchors(Module &module, Variable &table) {
  for (Variable *variable : module.variables()) {
    if (!variable->name().contains(PTXOPT_UNIT_ANCHOR) || variable->type != Type::U64 ||
        (variable->initializer && !variable->initializer->symbolicValues().empty()))
      continue;
    variable->initializer = &module.createDataList();
    variable->initializer->append(Operand(&table).withFlags(Operand::Generic));
  }
}

namespace {

class ExposeFnAddr : public Pass {
public:
  explicit ExposeFnAddr(PassOptions &options) { options.takePatterns("only", filter_); }

  Expected<Changed> run(Module &module, PassContext &context) override {
    bool isRelocatable = context.world().isRelocatable;
    // New entries join those of the last table.
    Variable *table = nullptr;
    std::vector<AddressEntry> entries;
    for (Variable *existing : addressTables(module)) {
      table = existing;
      if (Error error = readAddressTable(module, *table).moveInto(entries))
        return error;
      for (const AddressEntry &entry : entries)
        listed_.insert(entry.symbol ? entry.symbol->name() : StringRef(entry.name));
    }
    if (Symbol *other = module.lookUp(PTXOPT_TABLE_NAME); other && !table)
      return makeError(Location{module.name().str()},
                       "'" PTXOPT_TABLE_NAME "' is declared, but is not an address table");

    std::vector<AddressEntry> added = unlistedEntries(module, context);
    bool needsName = !table || (isRelocatable && table->name() == PTXOPT_TABLE_NAME);
    if (added.empty() && !needsName)
      return Changed::Nothing;

    for (const AddressEntry &entry : added)
      if (auto *function = dyn_cast<Function>(entry.symbol))
        warnIfSpecialized(*function, context);
    makeAddressable(module, added, context);
    llvm::append_range(entries, added);
    if (needsName)
      table = &nameTable(module, table, isRelocatable);
    writeAddressTable(module, *table, entries);
    initializeAnchors(module, *table);
    readKernelCodeThroughTable(module, *table, entries);
    // Outside `ptxas -c` the limits are needless, and draw a warning.
    bool listsDeviceFunction = llvm::any_of(entries, [](const AddressEntry &entry) {
      return entry.symbol && entry.kind == PTXOPT_DEVICE_FUNCTION;
    });
    if (listsDeviceFunction && (isRelocatable || !context.world().isClosed))
      limitCalleeRegisters(module);
    return Changed::Everything;
  }

private:
  std::vector<AddressEntry> unlistedEntries(Module &module, PassContext &context) const {
    std::vector<Symbol *> symbols;
    llvm::append_range(symbols, module.functions());
    llvm::append_range(symbols, module.variables());

    std::vector<AddressEntry> entries;
    bool anyMatch = false;
    for (Symbol *symbol : symbols) {
      std::optional<AddressEntry> entry = entryFor(*symbol);
      if (!entry || !filter_.accepts(entry->name))
        continue;
      anyMatch = true;
      if (!listed_.contains(entry->name))
        entries.push_back(std::move(*entry));
    }
    if (!anyMatch && !filter_.empty())
      context.diagnostics().warn(Location{module.name().str()},
                                 "expose-fnaddr's 'only' matches no name in this module",
                                 "no-match");
    return entries;
  }

  static Variable &nameTable(Module &module, Variable *table, bool isRelocatable) {
    std::string name = isRelocatable ? unitTableName(module) : PTXOPT_TABLE_NAME;
    if (table)
      module.rename(*table, module.save(name));
    else
      table = &module.addVariable(name);
    // Units with the same text share one name.
    table->linkage = isRelocatable ? Linkage::Weak : Linkage::Visible;
    return *table;
  }

  NameFilter filter_;
  llvm::StringSet<> listed_;
};

} // namespace

std::unique_ptr<Pass> createExposeFnAddrPass(PassOptions &options) {
  return std::make_unique<ExposeFnAddr>(options);
}

} // namespace ptxopt
