// number-functions: in a closed world with no indirect call left, replaces each
// function's address with a number, and long dispatches with jump tables.
//
// ptxas copies every function whose address is taken into each kernel that takes any
// address, and the kernel pays for the hungriest of them. A number costs nothing. It
// looks like an address: it is large, it is aligned as the address was, so that the
// low bits are free for tags, and each module counts from a start of its own.
//
// Option:
//   min-table=N  Use `brx.idx` for a dispatch of at least this many tests.

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Devirt/Numbering.h"
#include "ptxopt/Transforms/Expose/AddressTable.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/JumpTable.h"

#include "llvm/Support/xxhash.h"

namespace ptxopt {
namespace {

/// Two modules then share no number, unless by a chance of a few in a million.
uint32_t firstNumber(const Module &module, ArrayRef<Function *> functions, uint32_t stride) {
  // The text is only that of the first of several linked modules.
  std::string identity = std::to_string(llvm::xxh3_64bits(module.source()));
  for (const Function *function : functions)
    identity += function->name();
  // Half of the range is left for the numbers themselves.
  uint32_t choices = (functionNumbersEnd - functionNumbersBegin) / 2 / stride;
  return functionNumbersBegin + stride * (llvm::xxh3_64bits(identity) % choices);
}

class NumberFunctions final : public Pass {
public:
  explicit NumberFunctions(PassOptions &options) : minTable_(options.takeNumber("min-table", 5)) {}

  Expected<Changed> run(Module &module, PassContext &context) override {
    const auto &graph = context.get<CallGraph>(module);
    if (graph.addressTaken().empty())
      return Changed::Nothing;
    std::optional<StringRef> obstacle = whyNotNumber(module, context);
    if (!obstacle && graph.hasIndirectCalls())
      obstacle = "a call is still indirect";
    if (obstacle) {
      context.remark({module.name().str()}, "functions keep their addresses: " + *obstacle);
      return Changed::Nothing;
    }

    if (!context.mayChange(module))
      return Changed::Nothing;

    // Relocatable code has the real addresses of functions, and a whole program offsets in a table.
    stride_ = context.world().isRelocatable ? 128 : 8;
    base_ = firstNumber(module, graph.addressTaken(), stride_);

    // The targets of one dispatch get neighbouring numbers, which keeps its table short.
    std::vector<Dispatch> dispatches = findLongDispatches(module, context);
    for (const Dispatch &dispatch : dispatches)
      for (const AddressTest &test : dispatch.tests)
        numberOf(*test.constant.plain<Function>());
    for (Function *function : graph.addressTaken())
      numberOf(*function);

    if (hasJumpTables(module))
      for (const Dispatch &dispatch : dispatches)
        lowerToJumpTable(
            dispatch, context.get<DefUse>(dispatch.head().parent()), nullptr,
            [&](const SymbolicValue &each) { return numberOf(*each.plain<Function>()); });
    for (Symbol *symbol : module.symbols())
      replaceAddresses(*symbol);
    context.remark({module.name().str()},
                   "function addresses replaced with numbers: " + Twine(numbers_.size()));
    return Changed::Everything;
  }

private:
  std::vector<Dispatch> findLongDispatches(Module &module, PassContext &context) const {
    std::vector<Dispatch> found;
    for (Function *function : module.definedFunctions())
      if (function->isNormalized)
        for (Dispatch &dispatch :
             findDispatches(context.get<ControlFlow>(*function), context.get<Values>(*function))) {
          dispatch.tests.truncate(countTabulableTests(
              dispatch, [](const SymbolicValue &each) { return each.plain<Function>(); }));
          if (dispatch.tests.size() >= std::max(minTable_, 1U))
            found.push_back(std::move(dispatch));
        }
    return found;
  }

  uint32_t numberOf(Function &function) {
    return numbers_.try_emplace(&function.resolveAlias(), base_ + stride_ * numbers_.size())
        .first->second;
  }

  void replaceAddresses(Symbol &user) {
    // A list of call targets that no call uses any more is not a value.
    if (auto *function = dyn_cast<Function>(&user))
      for (BasicBlock &block : *function)
        for (Instruction &statement : llvm::make_early_inc_range(block))
          if (statement.marker() == Marker::Declare)
            if (auto *list = statement.operand(0).plain<TargetList>(); list && !list->isForBranches)
              statement.erase();

    forEachFunctionAddress(user, [&](Operand &operand, Function &function) {
      if (operand.is(Operand::Kind::Symbol))
        operand = Operand::integer(int64_t(numberOf(function)) + operand.offset());
    });
    if (auto *variable = dyn_cast<Variable>(&user); variable && variable->initializer)
      for (Operand &value : variable->initializer->symbolicValues())
        if (value.is(Operand::Kind::ByteMask) && value.elements()[1].isLiteral()) {
          uint64_t mask = value.elements()[0].bits();
          value = Operand::integer(
              mask ? (value.elements()[1].bits() & mask) >> std::countr_zero(mask) : 0);
        }
  }

  unsigned minTable_;
  uint32_t base_ = 0;
  uint32_t stride_ = 0;
  llvm::DenseMap<Function *, uint32_t> numbers_;
};

} // namespace

std::optional<StringRef> whyNotNumber(const Module &module, const PassContext &context) {
  if (!context.world().isClosed)
    return "the world is open";
  if (context.needs().realAddresses || !addressTables(module).empty())
    return "expose-fnaddr gives them to the host";
  if (context.needs().hostAddresses)
    return "portable-calls exchanges them with the host";
  return std::nullopt;
}

bool ownsAllVtables(const World &world) {
  return world.isClosed && !(world.host && world.host->sharesVtables);
}

std::unique_ptr<Pass> createNumberFunctionsPass(PassOptions &options) {
  return std::make_unique<NumberFunctions>(options);
}

} // namespace ptxopt
