#include "ptxopt/Transforms/Utils/Dispatch.h"

#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/Module.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {

BasicBlock *AddressTest::successor(bool areEqual) const {
  return areEqual == branchesIfEqual ? block->terminator()->operand(0).plain<BasicBlock>()
                                     : block->fallthrough();
}

static bool isDispatchConstant(const SymbolicValue &value) {
  if (auto *function = value.plain<Function>())
    return !function->isKernel;
  auto *variable = dyn_cast_if_present<Variable>(value.base);
  return variable && value.conversion == SymbolicValue::Conversion::ToGeneric &&
         isVtable(*variable);
}

std::optional<AddressTest> matchAddressTest(BasicBlock &block, const Values &values) {
  Instruction *branch = block.terminator();
  if (!branch || !branch->is(Opcode::Bra) || !branch->guard())
    return std::nullopt;
  Instruction *comparison = values.origin(branch->guard()->symbol());
  if (!comparison || !comparison->is(Opcode::Setp) || comparison->operands().size() != 3 ||
      !comparison->operand(0).plain<Register>())
    return std::nullopt;
  const Mnemonic &mnemonic = comparison->mnemonic();
  if (!mnemonic.hasOnly({Modifier::Eq, Modifier::Ne}) || !isInteger(mnemonic.type()) ||
      bitWidth(mnemonic.type()) != block.parent().module().pointerWidth())
    return std::nullopt;

  auto left = values.of(comparison->operand(1)), right = values.of(comparison->operand(2));
  if (left && left->isConstant())
    std::swap(left, right);
  if (!left || !right || !left->plain<Register>() || !isDispatchConstant(*right))
    return std::nullopt;
  return AddressTest{&block, left->plain<Register>(), *right,
                     mnemonic.has(Modifier::Eq) != branch->guard()->has(Operand::Not)};
}

unsigned Dispatch::countCases() const {
  llvm::SmallDenseSet<BasicBlock *> cases;
  for (const AddressTest &test : tests)
    cases.insert(test.successor(true));
  return cases.size();
}

std::vector<Dispatch> findDispatches(const ControlFlow &flow, const Values &values) {
  std::vector<Dispatch> dispatches;
  // The dispatch that each block would continue.
  llvm::DenseMap<BasicBlock *, size_t> continues;
  for (BasicBlock *block : flow.order()) {
    std::optional<AddressTest> test = matchAddressTest(*block, values);
    if (!test)
      continue;
    size_t index = dispatches.size();
    if (auto found = continues.find(block); found != continues.end() &&
                                            flow.predecessors(*block).size() == 1 &&
                                            &dispatches[found->second].key() == test->key)
      index = found->second;
    else
      dispatches.emplace_back();
    dispatches[index].tests.push_back(*test);
    if (test->successor(false) != test->successor(true))
      continues[test->successor(false)] = index;
  }
  return dispatches;
}

BasicBlock &appendAddressTest(BasicBlock &block, Operand key, const SymbolicValue &constant,
                              BasicBlock &ifEqual, const Instruction *origin) {
  Builder builder(block, origin);
  BasicBlock &next = block.parent().createBlock(&block);
  Register *matches = builder.compare(Modifier::Eq, builder.module().pointerType(), key,
                                      materialize(builder, constant));
  builder.branchIf(matches, ifEqual, next);
  return next;
}

} // namespace ptxopt
