#include "ptxopt/Transforms/Portable/Shortcut.h"

#include "llvm/ADT/BitVector.h"

namespace ptxopt {

/// The instructions of the later tests that serve only those tests.
static llvm::DenseSet<const Instruction *> findTestCode(const Dispatch &dispatch,
                                                        const DefUse &defUse) {
  llvm::DenseSet<const Instruction *> code;
  for (const AddressTest &test : llvm::reverse(llvm::drop_begin(dispatch.tests)))
    for (Instruction &instruction : llvm::reverse(*test.block)) {
      bool servesTests = instruction.isTerminator() || instruction.mnemonic().isPure();
      instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
        if (writes(access))
          servesTests &=
              defUse.definition(reg) && !defUse.isInSignature(reg) &&
              llvm::all_of(defUse.reads(reg), [&](auto *user) { return code.contains(user); });
      });
      if (servesTests)
        code.insert(&instruction);
    }
  return code;
}

std::optional<Shortcut>
Shortcut::plan(const Dispatch &dispatch, const DefUse &defUse, const HostProgram &host,
               function_ref<std::optional<HostValue>(const SymbolicValue &)> valueOf) {
  if (dispatch.tests.size() < fewestCases ||
      dispatch.head().parent().module().version < PtxVersion{6, 0})
    return std::nullopt;
  Shortcut shortcut;
  shortcut.firstBranch_ = dispatch.head().terminator();
  shortcut.key_ = &dispatch.key();
  auto &matches = *cast<Register>(shortcut.firstBranch_->guard()->symbol());
  if (Instruction *comparison = defUse.definition(matches);
      comparison && std::next(comparison->getIterator()) == shortcut.firstBranch_->getIterator() &&
      defUse.reads(matches).size() == 1)
    shortcut.firstComparison_ = comparison;

  // Distances are known among the symbols of one file, among its unique addresses, and among the
  // vtables of one of its modules.
  std::map<std::tuple<size_t, HostValue::Kind, std::string>, std::vector<Case>> groups;
  llvm::DenseSet<const Instruction *> testCode = findTestCode(dispatch, defUse);
  for (const AddressTest &test : dispatch.tests) {
    bool canSkip = true;
    for (Instruction &instruction : *test.block)
      if (test.block != &dispatch.head() && !testCode.contains(&instruction)) {
        canSkip &= instruction.mnemonic().isPure() && !instruction.is(Opcode::Setp);
        shortcut.skipped_.push_back(&instruction);
      }
    if (!canSkip)
      break;
    std::optional<HostValue> value = valueOf(test.constant);
    if (!value)
      continue;
    Case found{*value, uint32_t(value->number), test.successor(true), shortcut.skipped_.size()};
    auto hint = host.trialAddresses.find(value->symbol.name);
    if (hint != host.trialAddresses.end())
      found.address += hint->second;
    if (hint != host.trialAddresses.end() || value->kind == HostValue::Kind::Unique)
      groups[{value->symbol.file, value->kind, value->symbol.isPlace() ? value->symbol.unit : ""}]
          .push_back(found);
  }
  for (std::vector<Case> &group : llvm::make_second_range(groups))
    if (group.size() > shortcut.cases_.size())
      shortcut.cases_ = std::move(group);
  if (shortcut.cases_.size() < fewestCases)
    return std::nullopt;
  shortcut.chooseHash();
  return shortcut;
}

/// Looks for a small table with no collision, and else takes the one with the fewest.
void Shortcut::chooseHash() {
  constexpr unsigned attempts = 2000, extraBits = 2;
  unsigned fewestBits = llvm::Log2_64_Ceil(cases_.size());
  std::tuple<size_t, unsigned, uint32_t> best;
  for (bits_ = fewestBits; bits_ <= fewestBits + extraBits; ++bits_)
    for (unsigned attempt = 1; attempt <= attempts; ++attempt) {
      multiplier_ = attempt * attempt * 0x9e3779b1U;
      llvm::BitVector used(size_t(1) << bits_);
      for (const Case &each : cases_)
        used.set(slotOf(each));
      if (used.count() == cases_.size())
        return;
      if (used.count() > std::get<0>(best))
        best = {used.count(), bits_, multiplier_};
    }
  std::tie(std::ignore, bits_, multiplier_) = best;
}

/// A block that is worth copying to save one jump.
static bool isTiny(const BasicBlock &block) {
  constexpr size_t most = 8;
  return llvm::hasNItemsOrLess(block, most) && llvm::all_of(block, [](const Instruction &each) {
           return each.mnemonic().isPure() && !each.is(Opcode::Setp);
         });
}

void Shortcut::insert(HostConstants &constants, bool comparesLowHalves) const {
  BasicBlock &head = *firstBranch_->parent();
  Function &function = head.parent();
  Module &module = function.module();
  BasicBlock &tests = head.split(firstBranch_->getIterator());
  if (firstComparison_) {
    firstComparison_->erase();
    tests.insert(tests.begin(), *firstComparison_);
  }

  SmallVector<Operand> table(size_t(1) << bits_, &tests);
  // Of two cases with one slot, the earlier gets it.
  for (const Case &each : llvm::reverse(cases_)) {
    Builder taken(function.createBlock(&head), firstBranch_),
        check(function.createBlock(&head), firstBranch_);
    for (Instruction *instruction : ArrayRef(skipped_).take_front(each.skippedCount))
      taken.insert(module.clone(*instruction));
    if (isTiny(*each.target))
      copyStatements(*each.target, taken.block());
    else
      taken.block().setFallthrough(each.target);
    Register *differs =
        comparesLowHalves
            ? check.compare(Modifier::Ne, Type::U32, resize(check, *key_, 64, 32),
                            constants.loadLowHalf(check, each.value))
            : check.compare(Modifier::Ne, Type::U64, key_, constants.load(check, each.value));
    check.branchIf(differs, tests, taken.block());
    table[slotOf(each)] = &check.block();
  }

  // In this form all but one multiplication can leave a loop.
  Builder builder(head, firstBranch_);
  Register *first =
      builder.load(StateSpace::Const, Type::U32, constants.addressOf(cases_.front().value));
  Register *bias = builder.compute(Mnemonic::get("mul.lo.u32"), Type::U32,
                                   {first, Operand::integer(uint32_t(-multiplier_))});
  Register *hash =
      builder.compute(Mnemonic::get("mad.lo.u32"), Type::U32,
                      {resize(builder, *key_, 64, 32), Operand::integer(multiplier_), bias});
  builder.create(Mnemonic::get(Opcode::Brx, Modifier::Idx),
                 {builder.compute(Opcode::Shr, Type::U32, {hash, Operand::integer(32 - bits_)}),
                  module.composite(Operand::Kind::List, table)});
  head.setFallthrough(nullptr);
}

} // namespace ptxopt
