// Classes whose vtable has other slots on the device, as when a virtual function is declared under
// `#ifndef __CUDA_ARCH__`.
//
// Device code reads the slots of the device's layout, also through an object that the host built.
// So the copy of such a host vtable takes its words from the device's own vtable for that class.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Host/Match/EntityKeys.h"
#include "ptxopt/IR/Module.h"

#include <set>

namespace ptxopt {

/// Notes the module's vtables of `classesThatDiffer` in the facts of `unit`, whose functions have
/// their `device`. A class whose layout depends on the architecture gets one with no words.
void addDeviceVtables(HostProgram &facts, const EntityKeys &hostKeys, Module &module,
                      const EntityKeys &deviceKeys, StringRef unit);

/// Copies what a unit knows of layouts. `addFunction` gives a function's index in `program`.
void mergeLayouts(HostProgram &program, const HostProgram &unit,
                  function_ref<size_t(const HostFunction &)> addFunction);

/// Gives each host vtable the device's layout. One for which that is not known loses its slots, so
/// that a call through it stops. Returns those. For a vtable that no unit has `checked`, a name
/// among `classesThatDiffer` is cause for doubt.
std::vector<HostSymbol> adoptDeviceLayouts(HostProgram &program,
                                           const std::set<HostSymbol> &checked = {});

} // namespace ptxopt
