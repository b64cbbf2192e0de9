// Compiles the device side so that the PTX also has the functions that only the host names.
//
// Some of those may compile only when they are inlined, only for a newer GPU or only for the host.
// Each such function is given up, with those that call it, and the others are still kept.

#pragma once

#include "ptxopt/Host/Source/SourceEdits.h"
#include "ptxopt/Wrapper/Steps/Compile/FrontEnd.h"

namespace ptxopt {

struct KeptPtx {
  std::string text;
  /// Why each function was given up, by its plain name.
  std::map<std::string, std::string> givenUp;
  /// Why more than single functions had to be given up. Empty if nothing else was.
  std::string problem;
};

/// Takes the place of `cicc`, and shows only what that would print. Tries each of `attempts`, and
/// at last the source as it is.
Expected<KeptPtx> compileKeeping(const Session &session, const Command &cicc, SourceEditor &editor,
                                 ArrayRef<SourceEdits> attempts);

/// Follows `cicc`, writes none of its files, and keeps all that host code could name. `keepsAll`
/// also keeps what cannot be marked, such as the toolkit's functions, which takes much longer.
Expected<KeptPtx> compileKeptCopy(const Session &session, const Command &cicc, SourceEditor &editor,
                                  bool isPortable, bool keepsAll);

/// Where that leaves the C that the front end made, for the ordinary compilation that wrote `ptx`.
std::string keptLoweredFile(const Session &session, StringRef ptx);

} // namespace ptxopt
