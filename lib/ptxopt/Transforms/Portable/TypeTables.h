// Gives a module the tables that answer its `dynamic_cast` and `typeid` (see TypeQueries.h).

#pragma once

#include "ptxopt/IR/Module.h"

namespace ptxopt {

struct TypeRow {
  Operand vtable = Operand::integer(0);
  uint64_t answer = 0;
  /// If there is one, the kernel stops with it.
  std::string message = {};
};

/// Replaces each call of a query with the address of a table that has its rows, and each call of
/// the stop with a real one. A table of no rows is null.
Error insertTypeTables(Module &module, function_ref<std::vector<TypeRow>(Function &query)> rowsOf);

} // namespace ptxopt
