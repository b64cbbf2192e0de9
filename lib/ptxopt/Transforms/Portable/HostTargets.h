// What portable-calls adds to a program's module before any other pass sees it, so that they all
// take the host's functions and classes for the module's own.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// Takes the address of each function and twin vtable, until portable-calls removes it.
inline constexpr llvm::StringLiteral hostTargetsName = "__ptxopt_host_targets";

/// Gives each host vtable that device code can use a twin, with the device's functions in its
/// slots. Each HostFunction::device must be in `module`, or null. `otherTargets` are the
/// functions and address points that other units let out.
void addHostTargets(Module &module, HostProgram &host, ArrayRef<Operand> otherTargets);

/// Keeps all functions and classes of the module among its targets, when the kernels that let them
/// out are gone.
void keepAllTargets(Module &module);

/// Makes one of the module's vtables the twin of a copy that only the running program knows the
/// address of. Objects then hold that address.
void makeTwinOf(Variable &vtable, const HostSymbol &copy, Module &module, HostProgram &host);

/// A table with the device's functions in its slots. One with none keeps the host's address, for
/// the message.
Variable &addVtableCopy(Module &module, HostProgram &host, const Twine &name,
                        ArrayRef<HostVtable::Word> words);

/// Notes where the indirect calls are, before passes move and replace them.
void noteCallSites(Module &module, HostProgram &host);

/// Fills in HostProgram::loadsOfThis. Once inlined, such a load of a callback looks like that of a
/// vtable's slot.
void noteLoadsOfThis(Module &module, HostProgram &host);

/// The twin of `host.vtables[index]`, or null.
Variable *findTwin(const Module &module, size_t index);

} // namespace ptxopt
