// Cuts the code that one unit lends out of its module, ready to be linked into another.

#pragma once

#include "ptxopt/Program/Join/JoinPlan.h"

namespace ptxopt {

/// For each unit of a variant, a module of all that it lends. Borrowers then need not copy the
/// rest.
using Loans = std::map<size_t, std::unique_ptr<Module>>;

Expected<Loans> collectLoans(const Variant &variant);

/// A module with just `code`, all of it file-local, from the `loan` of its unit.
std::unique_ptr<Module> borrow(const UnitCode &lender, const Module &loan, ArrayRef<Symbol *> code);

/// The `.shared` variables of inline functions that `code` uses. Each belongs to a block, so all
/// units can have the same one.
std::vector<Variable *> findCommonSharedVariables(const UnitCode &unit, ArrayRef<Symbol *> code);

/// Makes a link merge the module's variables that have the names and sizes of `common`.
void prepareToMerge(Module &module, ArrayRef<Variable *> common);

} // namespace ptxopt
