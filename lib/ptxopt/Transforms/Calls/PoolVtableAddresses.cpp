// pool-vtable-addresses: reads the addresses that vtable pointers are compared with
// from a table in constant memory.
//
// An object points past the start of its vtable. ptxas has only the start as a
// constant, and repeats the 64-bit addition before every test, in loops too. Later
// passes no longer see these tests as a dispatch, so this one comes last.

#include "ptxopt/Transforms/Calls/PoolVtableAddresses.h"

#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {
namespace {

/// How much of the constant bank is free. Only in a closed world is that known.
uint64_t freeConstantBytes(const Module &module) {
  constexpr uint64_t bankSize = 65536;
  uint64_t used = 0;
  auto count = [&](const Variable *variable) {
    if (variable->space == StateSpace::Const)
      used +=
          std::min(variable->size().value_or(bankSize), bankSize) + variable->effectiveAlignment();
  };
  llvm::for_each(module.variables(), count);
  for (Function *function : module.definedFunctions())
    llvm::for_each(function->locals, count);
  return bankSize - std::min(bankSize, used);
}

class PoolVtableAddresses final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    if (!context.world().isClosed || context.isInPipeline("portable-calls"))
      return Changed::Nothing;
    return poolVtableAddresses(module, context);
  }
};

} // namespace

Changed poolVtableAddresses(Module &module, PassContext &context) {
  std::vector<std::pair<Instruction *, AddressTest>> tests;
  llvm::MapVector<std::pair<Symbol *, int64_t>, size_t> slots;
  for (Function *function : module.definedFunctions())
    if (function->isNormalized)
      for (BasicBlock &block : *function) {
        const auto &values = context.get<Values>(*function);
        auto test = matchAddressTest(block, values);
        if (!test || !isa<Variable>(test->constant.base))
          continue;
        tests.emplace_back(values.origin(block.terminator()->guard()->symbol()), *test);
        slots.try_emplace({test->constant.base, test->constant.offset}, slots.size());
      }

  Type type = module.pointerType();
  if (tests.empty() || (slots.size() + 1) * byteSize(type) > freeConstantBytes(module))
    return Changed::Nothing;
  SmallVector<Operand> addresses;
  for (auto [vtable, offset] : llvm::make_first_range(slots))
    addresses.push_back(Operand(vtable, offset).withFlags(Operand::Generic));
  Variable &pool =
      addTable(module, module.uniqueName("__ptxopt_address_points"), StateSpace::Const, addresses);

  for (auto &[comparison, test] : tests) {
    size_t slot = slots[{test.constant.base, test.constant.offset}];
    comparison->operand(1) = test.key;
    comparison->operand(2) =
        Builder(*comparison)
            .load(StateSpace::Const, type, Operand::address(&pool, slot * byteSize(type)));
  }
  return Changed::Instructions;
}

std::unique_ptr<Pass> createPoolVtableAddressesPass(PassOptions &) {
  return std::make_unique<PoolVtableAddresses>();
}

} // namespace ptxopt
