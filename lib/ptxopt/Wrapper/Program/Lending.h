// Cuts the code that one unit lends out of its module, ready to be linked into another.

#pragma once

#include "ptxopt/Wrapper/Program/Plan.h"

namespace ptxopt {

/// For each unit of a variant, the PTX of all that it lends. Borrowers then need not parse the
/// rest.
using Loans = std::map<size_t, std::string>;

Expected<Loans> collectLoans(const Variant &variant);

/// A module with just `code`, all of it file-local, from the `loan` of its unit.
Expected<std::unique_ptr<Module>> borrow(const UnitCode &lender, StringRef loan,
                                         ArrayRef<Symbol *> code);

/// The `.shared` variables of inline functions that `code` uses. Each belongs to a block, so all
/// units can have the same one.
std::vector<Variable *> findCommonSharedVariables(const UnitCode &unit, ArrayRef<Symbol *> code);

/// Makes a link merge the module's variables that have the names and sizes of `common`.
void prepareToMerge(Module &module, ArrayRef<Variable *> common);

} // namespace ptxopt
