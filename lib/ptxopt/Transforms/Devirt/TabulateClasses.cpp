// tabulate-classes: replaces a long dispatch on a vtable pointer with a jump table.
//
//   if (vptr == &vtable_for_A[2]) goto a;             brx.idx (vptr - pool) / stride, {a, b, ...};
//   if (vptr == &vtable_for_B[2]) goto b; ...   =>
//
// The vtables move into one variable, at even distances, so the pointer itself is the number of its
// class and no slot is loaded. The world must be closed, since the vtables lose their names.
//
// Option:
//   min-table=N  Use a table for a dispatch of at least this many tests.

#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Devirt/Numbering.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/JumpTable.h"

namespace ptxopt {
namespace {

constexpr uint64_t wordSize = 8;
/// Jump tables lie in a bank of constant memory, with four bytes for each entry.
constexpr uint64_t maxEntriesPerTest = 16, maxPoolWords = 1 << 16;

bool canMove(const SymbolicValue &constant) {
  auto *vtable = dyn_cast<Variable>(constant.base);
  return vtable && vtable->space == StateSpace::Global && vtable->elementSize() == wordSize &&
         !vtable->name().starts_with(twinVtablePrefix) && !vtable->isUsedByDebugInfo();
}

class TabulateClasses final : public Pass {
public:
  explicit TabulateClasses(PassOptions &options)
      : minTable_(std::max(options.takeNumber("min-table", 9), 2U)) {}

  Expected<Changed> run(Module &module, PassContext &context) override {
    if (!ownsAllVtables(context.world()) || !hasJumpTables(module) || module.pointerWidth() != 64)
      return Changed::Nothing;
    std::vector<Dispatch> dispatches;
    for (Function *function : module.definedFunctions())
      if (function->isNormalized)
        for (Dispatch &dispatch :
             findDispatches(context.get<ControlFlow>(*function), context.get<Values>(*function)))
          if (choose(dispatch, context))
            dispatches.push_back(std::move(dispatch));
    if (dispatches.empty())
      return Changed::Nothing;

    Variable &pool =
        addTable(module, module.uniqueName(vtablePoolPrefix), StateSpace::Global, words_);
    for (const Dispatch &dispatch : dispatches)
      lowerToJumpTable(dispatch, context.get<DefUse>(dispatch.head().parent()), &pool,
                       [&](const SymbolicValue &constant) { return offsetOf(constant); });
    moveIntoPool(module, offsets_, pool, context.world().host);
    return Changed::Everything;
  }

private:
  /// Cuts the dispatch down to the tests for the table, and gives their vtables a place.
  bool choose(Dispatch &dispatch, PassContext &context) {
    size_t count = countTabulableTests(dispatch, canMove);
    if (count < minTable_ || !context.mayChange(dispatch.head().parent()))
      return false;
    dispatch.tests.truncate(count);

    uint64_t stride = 0;
    for (const AddressTest &test : dispatch.tests)
      stride =
          std::max(stride, std::bit_ceil(*cast<Variable>(test.constant.base)->size() / wordSize));
    if (words_.size() + stride * (count + 1) > maxPoolWords)
      return false;
    SmallVector<uint32_t> offsets;
    for (const AddressTest &test : dispatch.tests) {
      if (!offsets_.contains(test.constant.base)) {
        words_.resize(llvm::alignTo(words_.size(), stride), Operand::integer(0));
        offsets_[test.constant.base] = int32_t(words_.size() * wordSize);
        llvm::append_range(words_, vtableWords(*cast<Variable>(test.constant.base)));
      }
      offsets.push_back(offsetOf(test.constant));
    }
    return jumpTableSize(offsets) <= maxEntriesPerTest * count;
  }

  uint32_t offsetOf(const SymbolicValue &constant) const {
    return offsets_.at(constant.base) + constant.offset;
  }

  unsigned minTable_;
  std::vector<Operand> words_;
  llvm::DenseMap<Symbol *, int32_t> offsets_;
};

} // namespace

std::unique_ptr<Pass> createTabulateClassesPass(PassOptions &options) {
  return std::make_unique<TabulateClasses>(options);
}

} // namespace ptxopt
