// Gathers the module's vtables in one variable, so that one comparison tells whether an address
// lies in any of them.

#pragma once

#include "ptxopt/IR/Builder.h"
#include "ptxopt/IR/Module.h"

namespace ptxopt {

class VtablePool {
public:
  explicit VtablePool(Module &module) : module_(module) {}

  /// A predicate for whether the generic `address` lies in none of them.
  Register *excludes(Builder &builder, Operand address);
  /// If there was any such test, makes all that names a vtable name its place in the pool.
  void replaceVtables();

private:
  void create();

  Module &module_;
  Variable *pool_ = nullptr;
  llvm::DenseMap<Symbol *, int32_t> offsets_;
};

} // namespace ptxopt
