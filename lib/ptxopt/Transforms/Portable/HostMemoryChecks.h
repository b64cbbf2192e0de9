// The device code that portable-calls adds for pointers that lead to host memory.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Portable/VtablePool.h"
#include "ptxopt/Transforms/Utils/Stop.h"

#include <map>

namespace ptxopt {

/// Values that only the running program knows, in constant memory, where a comparison reads them
/// at no cost.
class HostConstants {
public:
  HostConstants(Module &module, HostProgram &host) : module_(module), host_(host) {}

  Operand addressOf(const HostValue &value);
  Register *load(Builder &builder, const HostValue &value) {
    return builder.load(StateSpace::Const, Type::U64, addressOf(value));
  }
  /// For a comparison that relies on HostProgram::hasDistinctLowHalves.
  Register *loadLowHalf(Builder &builder, const HostValue &value) {
    host_.comparedByLowHalf.insert(value);
    return builder.load(StateSpace::Const, Type::U32, addressOf(value));
  }
  /// A predicate for whether `pointer` lies in the range.
  Register *contains(Builder &builder, HostValue::Range range, Operand pointer);

private:
  Module &module_;
  HostProgram &host_;
  std::map<HostValue, Variable *> variables_;
};

class HostMemoryChecks {
public:
  HostMemoryChecks(Module &module, HostProgram &host, HostConstants &constants, VtablePool &vtables)
      : module_(module), host_(host), constants_(constants), vtables_(vtables) {}

  /// Adds code that says why `pointer` cannot be called, and does not return.
  void emitBadCall(Builder &builder, StringRef site, std::optional<Operand> pointer);

  /// What to give that for a vtable pointer of which only the low half is to be read.
  static Register *lowHalfOnly(Builder &builder, Register *pointer);

  /// The same with no branch: a function for an indirect call to go to, and the store that tells it
  /// the pointer if `isBad` holds.
  Function &addBadCallTarget(Instruction &call, StringRef site);
  void noteBadPointer(Builder &builder, Operand pointer, Operand isBad);

  /// These make a load that would read a host vtable or table read its twin. This one is for a load
  /// that may read other data. If `site` is not empty, one from other read-only host memory is a
  /// bad call.
  void redirectIfOnHost(Instruction &load, StringRef site);
  /// For a load that must read a vtable. Any other address is a bad call.
  void redirectOrStop(Instruction &load, StringRef site);
  /// For a load whose result is of use only if it reads a vtable. Any other address is not read,
  /// but becomes the result, and so fails the call if that is made.
  void redirectOrSkip(Instruction &load);
  /// For any load of a function whose frame must stay small. Other addresses are read as they are.
  void redirectWithoutBranch(Instruction &load);

private:
  /// The ends of a search for an address that has no twin. Each still needs its way out.
  struct Misses {
    Register *address;
    Builder readOnly, unknown;
    BasicBlock &load;
  };
  Misses insertSearch(Instruction &load,
                      function_ref<Register *(Builder &, Register *)> needsSearch);
  Misses insertSearchOutsideVtables(Instruction &load);
  BasicBlock &searchCulprits(Register *site, Register *pointer, BasicBlock &unknown);
  Function &badCallFunction();
  /// The host's vtables and constant tables that the module has twins of.
  using Twins = std::vector<std::pair<HostSymbol, Variable *>>;
  const Twins &twins();
  Variable &memoryTable();

  Module &module_;
  HostProgram &host_;
  HostConstants &constants_;
  VtablePool &vtables_;
  Function *badCall_ = nullptr;
  FinalCalls badCalls_;
  std::optional<Twins> twins_;
  Variable *table_ = nullptr;
};

} // namespace ptxopt
