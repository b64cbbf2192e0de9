// The steps of linkModules. Each works on the inputs while they are still apart.

#pragma once

#include "ptxopt/Linker/Link.h"

namespace ptxopt::link {

/// Gives the first input a `.version` and a `.target` that serve all of them.
Error mergeHeaders(ArrayRef<LinkInput> inputs);

bool isUndefined(const Symbol &symbol);

/// Maps each module-level symbol that gives way to the one that takes its place.
using Replacements = llvm::DenseMap<Symbol *, Symbol *>;

/// Chooses one symbol for each name that inputs share.
Expected<Replacements> resolveSymbols(ArrayRef<LinkInput> inputs);

/// Whether it has `.file` directives or debug sections.
bool hasDebugInfo(const Module &module);

/// Takes the `.file` directives and debug sections out of the inputs, and returns
/// those of the linked module. Each `.loc` is changed to match.
std::vector<Item> mergeDebugInfo(ArrayRef<LinkInput> inputs, DiagnosticEngine &diagnostics);

} // namespace ptxopt::link
