// Decides which functions each unit needs besides those that nvcc built into it.
//
// A unit needs a function if one of its calls may be given a pointer from outside, fits the
// function by its sizes and its C++ type or class hierarchy, and the host or a kernel lets the
// function's address out. It takes its own copy if it has one, and otherwise *borrows* a copy from
// another unit. Borrowed code makes calls and lets addresses out in its turn.

#pragma once

#include "ptxopt/Program/Join/FunctionValues.h"
#include "ptxopt/Program/Join/TypeMatcher.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace ptxopt {

/// A symbol of UnitCode::kept().
struct UnitSymbol {
  size_t unit;
  Symbol *symbol;
};

struct Needs {
  /// By their index in ProgramFacts::host.
  std::map<size_t, UnitSymbol> hostFunctions;
  /// The functions whose addresses other units' kernels let out.
  std::vector<UnitSymbol> pointers;

  /// The vtable of objects that another unit's kernels build.
  struct Vtable {
    UnitSymbol table;
    size_t builder;
    /// What stands here for each of its functions that a call can reach.
    llvm::MapVector<Function *, UnitSymbol> slots;
    /// Whether a `dynamic_cast` or a `typeid` may meet such an object.
    bool isAskedAbout = false;
  };
  std::vector<Vtable> vtables;

  /// For each function that this code calls and its own unit does not define, by the caller's file
  /// and the name.
  std::map<std::pair<size_t, std::string>, UnitSymbol> definitions;

  /// By unit, its own included: all that the kernels and those functions refer to.
  std::map<size_t, llvm::SetVector<Symbol *>> code;
  /// The unit's own functions among those above.
  llvm::SetVector<Symbol *> ownTargets;
  /// The unit's code that another file could come to need, once both are loaded.
  llvm::SetVector<Symbol *> offered;
};

struct BorrowingInput {
  /// Null for a unit that has no code for this GPU.
  ArrayRef<UnitCode *> units;
  const ProgramFacts &facts;
  const FunctionValues &values;
  const TypeMatcher &types;
  /// Whether the host can get the real addresses of the second unit's functions, and the first
  /// unit can then call them.
  function_ref<bool(size_t, size_t)> takesRealAddresses;
};

/// For each unit.
std::vector<Needs> findNeeds(const BorrowingInput &input, DiagnosticEngine &diagnostics);

} // namespace ptxopt
