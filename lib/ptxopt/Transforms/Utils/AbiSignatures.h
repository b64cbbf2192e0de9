// Rewrites the signatures that ptxas's calling convention cannot carry.
//
// ptxas accepts them only by inlining every call, and then no function or kernel of the module can
// have an address. Several results, and predicates, are packed:
//
//   .func (.reg .u32 a, .reg .pred p) f()   =>   .func (.param .align 16 .b8 results[32]) f()
//
// and 8-bit and 16-bit integers lose their signedness, which only their uses need.

#pragma once

namespace ptxopt {

class Function;
class Module;

/// Whether the function cannot be called through a pointer of its own signature.
bool needsNewSignature(const Function &function);

/// Rewrites every such function and its calls. If some call is of a form that cannot be
/// rewritten, it changes nothing and returns false.
bool conformSignaturesToAbi(Module &module);

} // namespace ptxopt
