// pool-vtable-addresses: reads the addresses that vtable pointers are compared with
// from a table in constant memory.
//
// An object points past the start of its vtable. ptxas has only the start as a
// constant, and repeats the 64-bit addition before every test, in loops too. Later
// passes no longer see these tests as a dispatch, so this one comes late.
//
// Where a valid pointer can only be one of the module's own vtables, its low half tells which,
// since they all lie in one section of far less than 4 GB. That halves the cost of a test.

#include "ptxopt/Transforms/Devirt/PoolVtableAddresses.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/Traps.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Devirt/Numbering.h"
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
    if (!context.world().isClosed || context.needs().hostAddresses || !context.mayChange(module))
      return Changed::Nothing;
    return poolVtableAddresses(module, context, callsOnlyOwnClasses(module, context));
  }
};

} // namespace

bool callsOnlyOwnClasses(Module &module, PassContext &context) {
  const auto &graph = context.get<CallGraph>(module);
  return ownsAllVtables(context.world()) && !graph.hasIndirectCalls() &&
         llvm::all_of(graph.addressTaken(),
                      [&](Function *each) { return graph.isOnlyVirtual(*each); }) &&
         llvm::none_of(module.variables(), [](const Variable *variable) {
           return variable->name().starts_with(twinVtablePrefix);
         });
}

Changed poolVtableAddresses(Module &module, PassContext &context, bool hasOnlyOwnClasses) {
  struct Test {
    Instruction *comparison;
    AddressTest address;
    bool isOfLowHalf;
  };
  std::vector<Test> tests;
  llvm::MapVector<std::pair<Symbol *, int64_t>, size_t> slots;
  auto isOfVtable = [](const AddressTest &test) { return isa<Variable>(test.constant.base); };
  for (Function *function : module.definedFunctions()) {
    if (!function->isNormalized)
      continue;
    const auto &values = context.get<Values>(*function);
    for (const Dispatch &dispatch : findDispatches(context.get<ControlFlow>(*function), values)) {
      bool isOwn = hasOnlyOwnClasses ||
                   (ownsAllVtables(context.world()) && llvm::all_of(dispatch.tests, isOfVtable) &&
                    leadsToTrap(dispatch.tests.back().successor(false)));
      for (const AddressTest &test : llvm::make_filter_range(dispatch.tests, isOfVtable)) {
        tests.push_back({values.origin(test.block->terminator()->guard()->symbol()), test, isOwn});
        slots.try_emplace({test.constant.base, test.constant.offset}, slots.size());
      }
    }
  }

  Type type = module.pointerType();
  if (tests.empty() || (slots.size() + 1) * byteSize(type) > freeConstantBytes(module))
    return Changed::Nothing;
  SmallVector<Operand> addresses;
  for (auto [vtable, offset] : llvm::make_first_range(slots))
    addresses.push_back(Operand(vtable, offset).withFlags(Operand::Generic));
  Variable &pool =
      addTable(module, module.uniqueName("__ptxopt_address_points"), StateSpace::Const, addresses);

  for (auto &[comparison, test, isOfLowHalf] : tests) {
    size_t slot = slots[{test.constant.base, test.constant.offset}];
    Builder builder(*comparison);
    Type compared = isOfLowHalf ? Type::U32 : type;
    Modifier relation = comparison->mnemonic().has(Modifier::Eq) ? Modifier::Eq : Modifier::Ne;
    comparison->setMnemonic(Mnemonic::get(Opcode::Setp, relation, StateSpace::Generic, compared));
    comparison->operand(1) = resize(builder, *test.key, bitWidth(type), bitWidth(compared));
    comparison->operand(2) =
        builder.load(StateSpace::Const, compared, Operand::address(&pool, slot * byteSize(type)));
  }
  return Changed::Instructions;
}

std::unique_ptr<Pass> createPoolVtableAddressesPass(PassOptions &) {
  return std::make_unique<PoolVtableAddresses>();
}

} // namespace ptxopt
