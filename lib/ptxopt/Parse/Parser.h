// Reads PTX text into the IR. This is the layer's only public header.

#pragma once

#include "ptxopt/IR/Module.h"

#include "llvm/Support/Error.h"

namespace ptxopt {

/// How deep braces, parentheses and prefix operators may nest. ptxas stops sooner.
inline constexpr unsigned maxNesting = 10000;

/// Parses UTF-8 or UTF-16 text and resolves its names. The buffer's identifier is
/// the file name for messages. Thread-safe.
Expected<std::unique_ptr<Module>> parseModule(std::unique_ptr<llvm::MemoryBuffer> file);
/// The same for a copy of `text`.
Expected<std::unique_ptr<Module>> parseModule(StringRef text, const Twine &name);

} // namespace ptxopt
