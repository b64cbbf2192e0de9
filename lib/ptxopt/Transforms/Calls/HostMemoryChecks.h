// The device code that portable-calls adds for pointers that lead to host memory.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/IR/Module.h"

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
  /// A predicate for whether `pointer` lies in the range.
  Register *contains(Builder &builder, HostValue::Range range, Operand pointer);

private:
  Module &module_;
  HostProgram &host_;
  std::map<HostValue, Variable *> variables_;
};

class HostMemoryChecks {
public:
  HostMemoryChecks(Module &module, HostProgram &host, HostConstants &constants)
      : module_(module), host_(host), constants_(constants) {}

  /// Adds code that says why `pointer` cannot be called, and does not return.
  void emitBadCall(Builder &builder, StringRef site, std::optional<Operand> pointer);

  /// Makes a load that would read a host vtable read its twin. If `site` is not empty, a load from
  /// other read-only host memory is a bad call. Any other load is left as it is.
  void redirect(Instruction &load, StringRef site);

private:
  Function &badCallFunction();
  Variable &memoryTable();

  Module &module_;
  HostProgram &host_;
  HostConstants &constants_;
  Function *badCall_ = nullptr;
  Variable *table_ = nullptr;
};

} // namespace ptxopt
