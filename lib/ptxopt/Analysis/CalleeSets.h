// The functions that each indirect call can reach.

#pragma once

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/Values.h"

#include "llvm/ADT/DenseSet.h"

#include <deque>
#include <map>

namespace ptxopt {

/// `ld vptr, [object]; ld f, [vptr+slot]; call f`. A call through a C struct of
/// function pointers looks the same, so the pointer may be no vtable's at all.
struct VirtualCall {
  Instruction *slotLoad;
  Register *vtablePointer;
  int64_t slotOffset;
};

std::optional<VirtualCall> matchVirtualCall(const CallSite &call, AnalysisManager &analyses);

struct CalleeSet {
  enum class Basis : uint8_t {
    /// The addresses that flow into the pointer, or that the call itself lists.
    /// Only this holds in an open world too.
    Values,
    /// What vtables have in that slot, and the other functions that fit.
    VtableSlot,
    /// Every function of the right signature whose address is taken.
    Signature,
  };

  /// A value of the vtable pointer, and the function that the call then reaches.
  struct VtableCase {
    SymbolicValue addressPoint;
    Function *function;
  };

  Basis basis = Basis::Signature;
  /// The likelier ones first.
  std::vector<Function *> functions;
  /// Set where the call has that form, whether or not the module has vtables.
  std::optional<VirtualCall> virtualCall;
  std::vector<VtableCase> vtableCases;
  /// How many of the first of those are for classes of which the caller is a virtual function,
  /// where the call is made on its own object.
  size_t casesOfCaller = 0;
  /// The functions that it can reach, in a closed world, if the pointer matches none of them.
  std::vector<Function *> withoutVtableCase;
  /// Those of them that an object of the caller's classes can lead to.
  std::vector<Function *> ofCallerWithoutCase;
};

class CalleeSets {
public:
  CalleeSets(Module &module, AnalysisManager &analyses);

  /// The targets in this module. Unless the world is closed, there may be others.
  CalleeSet of(const CallSite &call, bool isClosedWorld) const;

private:
  struct AddressPoint {
    Variable *vtable;
    int64_t offset;
    /// Whether code or data was seen to name it, or else no other of its vtable.
    bool isLikely;
    /// A class may then be called through a base that is not in its hierarchy.
    bool mayHaveVirtualBases;
  };

  struct Candidates {
    const Signature *signature;
    CalleeSet set = {};
    /// For the places in vtables that are not likely to be address points.
    std::vector<CalleeSet::VtableCase> unlikelyCases = {};
  };

  void putCallersClassesFirst(CalleeSet &set, const Candidates &candidates, Function &caller) const;
  /// What any call of that signature can reach, if it is a virtual call of that slot or not one.
  const Candidates &candidates(const Signature &signature, std::optional<int64_t> slotOffset,
                               HierarchySet hierarchies) const;

  AnalysisManager &analyses_;
  const CallGraph &graph_;
  std::vector<AddressPoint> addressPoints_;
  llvm::DenseMap<Variable *, std::vector<Operand>> words_;
  /// Calls are many and their signatures few.
  mutable std::map<std::pair<std::optional<int64_t>, HierarchySet>, std::deque<Candidates>>
      candidates_;
};

/// The places in vtables that code or data names.
using NamedPlaces = llvm::DenseSet<std::pair<Symbol *, int64_t>>;
NamedPlaces findNamedPlaces(Module &module, AnalysisManager &analyses);

/// Whether a call with that signature can reach the function.
bool fitsSignature(const Function &function, const Signature &signature);

} // namespace ptxopt
