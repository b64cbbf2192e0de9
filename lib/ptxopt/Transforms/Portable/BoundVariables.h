// Lets a module that is linked at load time use the variables of modules that are loaded already.
//
//   ld.const x, [gain+4];     =>     ld.const p, [the address of gain];
//                                    ld.global.nc x, [p+4];

#pragma once

#include "ptxopt/Transforms/Portable/HostMemoryChecks.h"

#include "llvm/Support/Error.h"

namespace ptxopt {

class AnalysisManager;

/// The other side of that: adds the table of HostProgram::places, once no vtable moves any more.
void addPlaces(Module &module, HostProgram &host);

/// No kernel can name another module's constant bank. This comes before `constants` are added, so
/// that those stay in the module's own.
Error moveBoundConstants(Module &module, const HostProgram &host);

/// Replaces each of HostProgram::boundVariables with its address.
void bindVariables(Module &module, HostProgram &host, HostConstants &constants,
                   AnalysisManager &analyses);

} // namespace ptxopt
