// Defines the names of OtherCalls.txt.

#include "ptxopt/Emulator/Api/Device.h"

[[noreturn]] static void stopAt(const char *call) {
  ptxopt::emulator::stop("the program calls " + llvm::Twine(call) +
                         ", which is not emulated. It needs a GPU for that");
}

// A jump passes on any parameters.
#define SAME_CALL(Name, Other)                                                                     \
  asm(".pushsection .text\n.globl " #Name "\n.type " #Name ", @function\n" #Name ": jmp " #Other   \
      "@PLT\n.popsection");
#define MISSING_CALL(Name)                                                                         \
  extern "C" void Name() { stopAt(#Name); }

#include "OtherCalls.inc"
