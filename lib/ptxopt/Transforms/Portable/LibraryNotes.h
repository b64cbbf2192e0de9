// Lets a stop name the shared library that a pointer leads into, and say why it was not linked.
//
// Only the running program knows that, so Startup/Library.cpp writes it into a variable. That has a
// sentence about all such libraries, and then a row for each: its first address, its size and a
// text. A size of zero ends the rows.

#pragma once

#include "ptxopt/IR/Builder.h"

namespace ptxopt {

inline constexpr llvm::StringLiteral libraryNotesName = "__ptxopt_library_notes";

/// It is added if the module lacks it.
Variable &libraryNotes(Module &module);

/// The sentence about all, for `%s`. It is empty, or starts with a semicolon.
Register *emitNoteOnAllLibraries(Builder &builder);

/// Returns the first block of code that stops if a row holds `pointer`, or goes to `unknown`.
BasicBlock &searchLibraryNotes(Register *site, Register *pointer, BasicBlock &unknown);

} // namespace ptxopt
