// Gathers the module's vtables in one variable, so that one comparison tells whether an address
// lies in any of them.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/IR/Module.h"

namespace ptxopt {

class VtablePool {
public:
  explicit VtablePool(Module &module) : module_(module) {}

  /// A predicate for whether the generic `address` lies in none of them.
  Register *excludes(Builder &builder, Operand address);
  /// If there was any such test, or other files could use the distances between them, makes all
  /// that names a vtable name its place in the pool.
  void replaceVtables(HostProgram &host);

private:
  Module &module_;
  /// These stand for the pool and its size until it is made, since vtables may still move.
  Variable *start_ = nullptr, *size_ = nullptr;
};

} // namespace ptxopt
