// The steps in which nvcc's front ends read the preprocessed source.

#pragma once

#include "ptxopt/Wrapper/Steps/Compile/FrontEnd.h"

namespace ptxopt {

/// Compiles the device side. Unless the passes wait for the host side, it then rewrites the PTX in
/// place, so that every later step reads that.
Error runCicc(const Session &session, Command cicc, DiagnosticEngine &diagnostics);

/// Extracts the host side.
Error runCudafe(const Session &session, Command cudafe);

/// Runs the passes on a file of PTX, and writes `output` if they change it. `name` is for messages.
/// `cicc` is the step that wrote the file, if one did.
Expected<bool> rewriteFile(StringRef input, StringRef name, StringRef output,
                           const Session::Settings &settings, DiagnosticEngine &diagnostics,
                           const Command *cicc = nullptr);

/// Where the PTX is, as cicc wrote it, that nvcc knows as `ptx`.
std::string originalPtxOf(const Session &session, StringRef ptx);

/// The name, with no directory, of the C file that will hold a unit's fat binary.
StringRef fatbinSourceOf(const Command &cicc);

} // namespace ptxopt
