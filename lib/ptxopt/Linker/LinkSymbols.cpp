// Chooses among the declarations and definitions that share a name across modules.

#include "ptxopt/IR/CallSite.h"
#include "ptxopt/Linker/LinkSteps.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt::link {
namespace {

/// A later kind takes the place of an earlier one.
enum class Strength { Undefined, Weak, Common, Strong };

struct Candidate {
  Symbol *symbol;
  const Module *module;
  Strength strength;

  Location location() const {
    auto *function = dyn_cast<Function>(symbol);
    return module->locate(function ? function->sourceOffset : cast<Variable>(symbol)->sourceOffset);
  }
};

} // namespace

bool isUndefined(const Symbol &symbol) {
  const auto *function = dyn_cast<Function>(&symbol);
  return function ? !function->isDefined() && !function->aliasee
                  : linkageOf(symbol) == Linkage::Extern;
}

static Strength strengthOf(const Symbol &symbol) {
  if (isUndefined(symbol))
    return Strength::Undefined;
  if (linkageOf(symbol) == Linkage::Weak)
    return Strength::Weak;
  return linkageOf(symbol) == Linkage::Common ? Strength::Common : Strength::Strong;
}

static uint64_t sizeOf(const Candidate &candidate) {
  const auto *variable = dyn_cast<Variable>(candidate.symbol);
  return variable ? variable->size().value_or(0) : 0;
}

static Error conflict(const Candidate &here, const Twine &what, const Candidate &there,
                      const Twine &note) {
  Diagnostic diagnostic{.location = here.location(),
                        .message = ("'" + demangle(here.symbol->name()) + "' " + what).str()};
  diagnostic.notes.push_back({Severity::Note, there.location(), note.str()});
  return llvm::make_error<DiagnosticError>(std::move(diagnostic));
}

static std::string describeKind(const Symbol &symbol) {
  if (const auto *function = dyn_cast<Function>(&symbol))
    return function->isKernel ? "a kernel" : "a device function";
  const auto &variable = cast<Variable>(symbol);
  return ("a " + (byteSize(variable.type) ? spelling(variable.space) : spelling(variable.type)) +
          " variable")
      .str();
}

static bool passInSamePlaces(const Signature &a, const Signature &b) {
  auto same = [](const Variable *x, const Variable *y) { return x->space == y->space; };
  return std::ranges::equal(a.parameters, b.parameters, same) &&
         std::ranges::equal(a.results, b.results, same);
}

static Error checkReplacement(const Candidate &loser, const Candidate &winner) {
  std::string kind = describeKind(*loser.symbol), winnerKind = describeKind(*winner.symbol);
  if (kind != winnerKind)
    return conflict(loser, "is " + kind + " here", winner, "but " + winnerKind + " here");
  if (loser.strength == Strength::Strong)
    return conflict(loser, "is defined twice", winner, "the first definition is here");

  if (auto *function = dyn_cast<Function>(loser.symbol)) {
    const Signature &signature = cast<Function>(winner.symbol)->signature;
    if (!passSameValues(function->signature, signature) ||
        !passInSamePlaces(function->signature, signature))
      return conflict(loser, "has other parameters or results here", winner, "than here");
    return Error::success();
  }
  uint64_t size = sizeOf(loser), winnerSize = sizeOf(winner);
  bool mayGrow = loser.strength == Strength::Common || winner.strength == Strength::Common;
  if (size && winnerSize && (mayGrow ? size > winnerSize : size != winnerSize))
    return conflict(loser, "has " + Twine(size) + " bytes here", winner,
                    "but " + Twine(winnerSize) + " bytes here");
  return Error::success();
}

Expected<Replacements> resolveSymbols(ArrayRef<LinkInput> inputs) {
  llvm::MapVector<StringRef, SmallVector<Candidate, 1>> byName;
  for (const LinkInput &input : inputs)
    for (Symbol *symbol : input.module->symbols()) {
      if (linkageOf(*symbol) == Linkage::Internal)
        continue;
      if (!input.isWholeProgram || isUndefined(*symbol))
        byName[symbol->name()].push_back({symbol, input.module.get(), strengthOf(*symbol)});
    }

  Replacements replacements;
  for (const auto &[name, candidates] : byName) {
    // Of several definitions the first wins, but of tentative ones the largest.
    auto rank = [](const Candidate &candidate) {
      bool isTentative =
          candidate.strength == Strength::Common || candidate.strength == Strength::Undefined;
      return std::pair(candidate.strength, isTentative ? sizeOf(candidate) : 0);
    };
    const Candidate &winner = *std::ranges::max_element(candidates, {}, rank);
    for (const Candidate &loser : candidates) {
      if (&loser == &winner)
        continue;
      if (Error error = checkReplacement(loser, winner))
        return error;
      replacements[loser.symbol] = winner.symbol;
      if (auto *variable = dyn_cast<Variable>(winner.symbol)) {
        uint64_t needed = cast<Variable>(loser.symbol)->effectiveAlignment();
        if (needed > variable->effectiveAlignment())
          variable->alignment = needed;
      }
    }
  }
  return replacements;
}

} // namespace ptxopt::link
