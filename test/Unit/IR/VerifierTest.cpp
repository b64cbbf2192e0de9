// The faults that only a pass can make, and no text can spell.

#include "ptxopt/IR/Verifier.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/Parse/Parser.h"

#include <gtest/gtest.h>

using namespace ptxopt;

namespace {

class Verifier : public testing::Test {
protected:
  std::unique_ptr<Module> module = llvm::cantFail(parseModule(R"(
    .version 8.0
    .target sm_90
    .func callee() { .reg .b32 r; mov.b32 r, 1; }
    .func caller() { call callee; bra done; done: ret; }
  )",
                                                              "test.ptx"));
  Function &callee = cast<Function>(*module->lookUp("callee"));
  Function &caller = cast<Function>(*module->lookUp("caller"));

  void expectFault(StringRef message) {
    std::string found = toString(verify(*module));
    EXPECT_TRUE(StringRef(found).contains(message)) << found;
  }
};

TEST_F(Verifier, FindsAStatementAfterATerminator) {
  Builder(caller.entry()).create(Mnemonic::get(Opcode::Ret), {});
  expectFault("follows the terminator");
}

TEST_F(Verifier, FindsAFallthroughThatCannotHappen) {
  caller.entry().setFallthrough(&caller.entry());
  expectFault("falls through after a terminator");
}

TEST_F(Verifier, FindsAnErasedBlock) {
  caller.eraseBlock(*caller.entry().successors().front());
  expectFault("a block that is not in the function");
}

TEST_F(Verifier, FindsAnErasedFunction) {
  module->eraseSymbols([&](Symbol &symbol) { return &symbol == &callee; });
  expectFault("'callee' is not in the module");
}

TEST_F(Verifier, FindsARegisterOfAnotherFunction) {
  Builder(*caller.entry().begin()).move(*callee.registers().front(), Operand::integer(0));
  expectFault("'r' is a register of another function");
}

} // namespace
