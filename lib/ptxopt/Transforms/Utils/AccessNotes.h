// Lets the host find out which access ended a kernel in an illegal address.
//
// A kernel cannot tell whether it may use some host memory, since that depends on the GPU and on
// cudaHostRegister. So it leaves a note before it first uses each 2 MB of addresses, and goes on:
//
//                       note = notes[hash(p)];
//   ld x, [p];    =>    if (note is not for p's region) notes[hash(p)] = {p, "the load at ..."};
//                       ld x, [p];
//
// The notes lie in managed memory, which outlasts a fault. Startup/FaultReporter.cpp reads them.

#pragma once

#include "ptxopt/IR/Module.h"

#include "llvm/ADT/StringMap.h"

namespace ptxopt {

/// In a joint module, a suffix tells those of its units apart.
inline constexpr llvm::StringLiteral accessNotesName = "__ptxopt_access_notes";

/// The operand in brackets, if the instruction may use global memory through a register.
const Operand *pointerOfAccess(const Instruction &instruction);

/// Only one may add notes to a module.
class AccessNotes {
public:
  explicit AccessNotes(Module &module) : module_(module) {}

  /// `access` has such a pointer, and lies in a normalized function. `words` name it in the
  /// message.
  void add(Instruction &access, const std::string &words);
  /// For hot code: just one store, of the latest pointer for which the predicate holds.
  void addIf(Register &predicate, Instruction &access, const std::string &words);
  void finish();

private:
  void createNotes();
  uint64_t placeOf(const std::string &words);

  Module &module_;
  Variable *notes_ = nullptr;
  std::vector<Operand> words_;
  llvm::StringMap<uint64_t> places_;
};

} // namespace ptxopt
