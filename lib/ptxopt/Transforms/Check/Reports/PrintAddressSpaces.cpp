// print-address-spaces: the state space that each generic access is known to reach.
//
//   scale(float*): 1 of 2 generic accesses are known
//     global   main.cu:7  ld.f32 %f1, [%rd4];
//     unknown  main.cu:8  st.f32 [%rd5], %f2;

#include "ptxopt/Analysis/AddressSpaces.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Describe.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {
namespace {

/// The address of a load, store or atomic operation that names no state space.
const Operand *genericAddress(const Instruction &instruction) {
  bool loads = instruction.is(Opcode::Ld) || instruction.is(Opcode::Atom);
  if ((!loads && !instruction.is(Opcode::St) && !instruction.is(Opcode::Red)) ||
      !instruction.mnemonic().isDescribed() ||
      instruction.mnemonic().space() != StateSpace::Generic)
    return nullptr;
  return &instruction.operand(loads ? 1 : 0);
}

class PrintAddressSpacesPass final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    for (Function *function : module.definedFunctions()) {
      std::string text;
      llvm::raw_string_ostream os(text);
      unsigned count = 0, known = 0;
      function->forEachInstruction([&](Instruction &instruction) {
        const Operand *address = genericAddress(instruction);
        if (!address)
          return;
        StringRef space = spelling(context.get<AddressSpaces>(*function).ofAddress(*address));
        ++count;
        known += !space.empty();
        os << "  " << llvm::left_justify(space.empty() ? "unknown" : space.drop_front(), 9)
           << fileAndLine(module.locate(instruction)) << "  ";
        printInstruction(instruction, os);
        os << '\n';
      });
      context.output() << sourceName(function->name()) << ": " << known << " of " << count
                       << " generic accesses are known\n";
      printEscaped(context.output(), text);
    }
    return Changed::Nothing;
  }
};

} // namespace

std::unique_ptr<Pass> createPrintAddressSpacesPass(PassOptions &) {
  return std::make_unique<PrintAddressSpacesPass>();
}

} // namespace ptxopt
