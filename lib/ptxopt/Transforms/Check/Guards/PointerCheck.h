// The device function that says what is wrong with a pointer. Only a guard that failed calls it.

#pragma once

#include "ptxopt/IR/Builder.h"
#include "ptxopt/Pass/Pass.h"
#include "ptxopt/Transforms/Utils/Stop.h"

namespace ptxopt {

class PointerCheck {
public:
  /// Adds the function, and its table of the addresses that have a name: those of `functions`,
  /// and the host's functions and vtables.
  PointerCheck(Module &module, const World &world, ArrayRef<Function *> functions);

  /// These stop the kernel with "`what` VALUE, which is ...". This one does so for any value.
  void emitFailure(Builder &builder, Operand value, const Twine &what);
  void emitFailure(Builder &builder, Operand value, Register *what);
  /// Lets through a function of that signature, and in an open world what may be another module's.
  void emitForCall(Builder &builder, Operand pointer, const Signature &signature,
                   const Twine &what);
  /// Lets through all but null and the addresses that have a name.
  void emitForRead(Builder &builder, Operand address, const Twine &what) const;

  /// A `.const` variable that holds the address of one host vtable. Null if none is known.
  Variable *hostVtableSample() const { return hostVtableSample_; }
  /// A predicate for whether `address` lies in the file that holds this module. Needs the host
  /// side.
  Register *isInHostProgram(Builder &builder, Operand address);

private:
  /// What the check does with a value that is not in the table.
  enum class Unlisted : uint8_t { Pass, PassIfPlausible, Stop };

  void addEntry(Operand start, uint64_t size, uint64_t signature, const Twine &text);
  void addHostEntries(HostProgram &host);
  void buildFunction();
  Function &failureFunction();
  void emit(Builder &builder, Operand value, const Twine &what, uint64_t signature,
            Unlisted unlisted) const;
  /// The same for signatures that pass the same values, and never 0.
  uint64_t numberOf(const Signature &signature);

  Module &module_;
  World world_;
  FinalCalls failures_;
  std::vector<Operand> entries_;
  std::vector<const Signature *> signatures_;
  Function *function_ = nullptr, *failure_ = nullptr;
  Variable *hostVtableSample_ = nullptr, *hostProgram_ = nullptr;
};

} // namespace ptxopt
