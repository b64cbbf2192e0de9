#include "ptxopt/Transforms/Devirt/Recursion/PointerPassing.h"

#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {

static constexpr int32_t wordSize = 4;
/// The registers that objects may take, all through the recursion.
static constexpr size_t maxWords = 32;

static void lower(PointerPassing::Way &way, PointerPassing::Way most) { way = std::min(way, most); }

PointerPassing::PointerPassing(ArrayRef<Function *> members, const CallEffects &effects,
                               AnalysisManager &analyses)
    : effects_(effects), analyses_(analyses) {
  unsigned count = 0;
  for (Function *member : members)
    firstParameters_[member] = std::exchange(count, count + member->signature.parameters.size());
  groups_.grow(count);

  auto memberCalledBy = [&](Instruction &call) -> Function * {
    Function *callee = CallSite(call).directCallee();
    return callee && firstParameters_.contains(&callee->resolveAlias()) ? &callee->resolveAlias()
                                                                        : nullptr;
  };
  llvm::DenseSet<std::pair<const Instruction *, unsigned>> handedOn;
  Ways own(count, Way::ByValue);
  for (Function *member : members)
    for (auto [index, parameter] : llvm::enumerate(member->signature.parameters)) {
      unsigned number = firstParameters_[member] + index;
      PointerTrace trace = tracePointer(*member, *parameter, analyses);
      if (*parameter->size() != 8 || !parameter->dimensions.empty())
        own[number] = Way::AsItIs;
      for (const PointerTrace::Loan &loan : trace.loans) {
        Function *callee = memberCalledBy(*loan.call);
        Operand pointer = CallSite(*loan.call).arguments[loan.argument].pieces[0].value;
        bool isHandedOn = callee && loan.offset &&
                          analyses.get<Values>(*member).of(pointer)->conversion ==
                              SymbolicValue::Conversion::None;
        if (!isHandedOn || loan.offset != 0)
          lower(own[number], Way::AsLocal);
        if (isHandedOn) {
          groups_.join(number, firstParameters_[callee] + loan.argument);
          handedOn.insert({loan.call, loan.argument});
        }
      }
    }
  groups_.compress();

  uses_.resize(groups_.getNumClasses());
  ways_.assign(groups_.getNumClasses(), Way::ByValue);
  for (Function *member : members) {
    llvm::SmallDenseSet<unsigned> seen;
    for (unsigned index = 0; index != member->signature.parameters.size(); ++index) {
      unsigned group = groupOf(*member, index);
      PointerUse &use = uses_[group];
      use.add(effects.ofParameter(*member, index), 0);
      lower(ways_[group], own[firstParameters_[member] + index]);
      if (use.isCaptured || use.isIndexed || !seen.insert(group).second)
        lower(ways_[group], Way::AsLocal);
    }
  }

  for (Function *member : members)
    for (const CallSite &call : CallSite::collect(*member))
      if (Function *callee = memberCalledBy(call.instruction()))
        for (unsigned index = 0; index != call.arguments.size(); ++index) {
          unsigned group = groupOf(*callee, index);
          if (handedOn.contains({&call.instruction(), index}))
            continue;
          lower(ways_[group], wayForObject(call, index));
          // A result of the caller's own is seldom written, but by value it would always be saved.
          if (isWritten(group))
            lower(ways_[group], Way::AsLocal);
        }
}

SmallVector<int32_t> PointerPassing::wordsOf(unsigned group) const {
  SmallVector<int32_t> words;
  PointerUse::Bytes bytes = uses_[group].touched();
  for (int32_t offset = 0; bytes.any(); offset += wordSize, bytes >>= wordSize)
    if ((bytes & PointerUse::Bytes((1 << wordSize) - 1)).any())
      words.push_back(offset);
  return words;
}

PointerPassing::Way PointerPassing::wayForObject(const CallSite &call, unsigned argument) const {
  Function &caller = call.instruction().parent()->parent();
  ArrayRef<CallValue::Piece> pieces = call.arguments[argument].pieces;
  auto address = pieces.size() == 1 && byteSize(pieces[0].type) == 8
                     ? analyses_.get<Values>(caller).of(pieces[0].value)
                     : std::nullopt;
  auto *object = address ? dyn_cast_if_present<Variable>(address->base) : nullptr;
  if (!object || object->space != StateSpace::Local ||
      address->conversion != SymbolicValue::Conversion::ToGeneric)
    return Way::AsItIs;

  int64_t extent = uses_[groupOf(call.directCallee()->resolveAlias(), argument)].extent();
  if (!object->isLocal || address->offset < 0 ||
      llvm::MinAlign(object->effectiveAlignment(), address->offset) < wordSize ||
      address->offset + llvm::alignTo(extent, wordSize) > object->size().value_or(0))
    return Way::AsLocal;

  // The copy must be the only way to the object while the call lasts, or else nothing may write.
  PointerTrace trace = tracePointer(caller, *object, analyses_);
  unsigned loans = 0;
  bool isWritten = false;
  for (const PointerTrace::Loan &loan : trace.loans)
    if (loan.call == &call.instruction()) {
      ++loans;
      isWritten |= this->isWritten(groupOf(call.directCallee()->resolveAlias(), loan.argument));
    }
  // A level whose own object stays in memory would hold both that and the words of the outer one.
  bool staysInFrame = firstParameters_.contains(&caller) && trace.use.isIndexed;
  return effects_.total(trace).isCaptured || (loans > 1 && isWritten) || staysInFrame
             ? Way::AsLocal
             : Way::ByValue;
}

PointerPassing::Ways PointerPassing::waysFor(const CallSite &call) const {
  Ways ways = ways_;
  for (unsigned index = 0; index != call.arguments.size(); ++index)
    lower(ways[groupOf(call.directCallee()->resolveAlias(), index)], wayForObject(call, index));
  size_t words = 0;
  for (auto [group, way] : llvm::enumerate(ways))
    if (size_t more = way == Way::ByValue ? wordsOf(group).size() : 0; words + more > maxWords)
      way = Way::AsLocal;
    else
      words += more;
  return ways;
}

} // namespace ptxopt
