#include "ptxopt/IR/Clone.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/IR/Verifier.h"
#include "ptxopt/Linker/Link.h"
#include "ptxopt/Parse/Parser.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Transforms/Utils/Normalize.h"

#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>

using namespace ptxopt;

namespace {

/// The original is gone before the copy is read, so a sanitizer finds whatever they share.
void expectFaithfulCopy(std::unique_ptr<Module> module) {
  std::string printed = printModule(*module);
  std::unique_ptr<Module> copy = cloneModule(*module);
  module.reset();
  EXPECT_EQ(toString(verify(*copy)), "");
  EXPECT_EQ(printModule(*copy), printed);
}

TEST(Clone, PrintsAsTheOriginalInBothForms) {
  unsigned count = 0;
  std::error_code failure;
  for (llvm::sys::fs::directory_iterator file(PTX_SAMPLES, failure), end; file != end;
       file.increment(failure)) {
    if (!StringRef(file->path()).ends_with(".ptx"))
      continue;
    SCOPED_TRACE(file->path());
    ++count;
    for (bool normalizes : {false, true}) {
      auto module = llvm::cantFail(parseModule(llvm::cantFail(readFile(file->path()))));
      if (normalizes)
        for (Function *function : module->definedFunctions())
          normalize(*function);
      expectFaithfulCopy(std::move(module));
    }
  }
  EXPECT_GT(count, 5U);
}

std::unique_ptr<Module> parse(StringRef body, StringRef name) {
  return llvm::cantFail(parseModule((".version 8.0\n.target sm_90\n" + body).str(), name));
}

TEST(Clone, SharesNothingThatAPassEdits) {
  auto module = parse(".func f() { .reg .b32 a, b; mov.b64 {a, b}, 1; }", "f.ptx");
  std::string printed = printModule(*module);
  std::unique_ptr<Module> copy = cloneModule(*module);
  auto &function = cast<Function>(*copy->lookUp("f"));
  copy->rename(function, "g");
  function.forEachInstruction([&](Instruction &each) {
    each.operand(0).elements()[0] = function.createRegister(Type::B32);
  });
  EXPECT_NE(printModule(*copy), printed);
  EXPECT_EQ(printModule(*module), printed);
}

TEST(Clone, NamesNewBlocksAsTheOriginalDoes) {
  auto module = parse(".func f() { mov.b32 _, 1; }", "f.ptx");
  auto &function = cast<Function>(*module->lookUp("f"));
  function.eraseBlock(function.createBlock());
  BasicBlock &last = function.createBlock();
  function.createBlock(&function.entry());
  function.entry().setFallthrough(&last);
  EXPECT_EQ(printModule(*cloneModule(*module)), printModule(*module));
}

TEST(Clone, KnowsThePlacesOfLinkedModules) {
  std::vector<LinkInput> inputs(2);
  inputs[0].module = parse(".func f() { ret; }", "f.ptx");
  inputs[1].module = parse("\n.func g() { ret; }", "g.ptx");
  DiagnosticEngine diagnostics([](const Diagnostic &) {});
  auto copy = cloneModule(*llvm::cantFail(linkModules(std::move(inputs), diagnostics)).module);
  Location place = copy->locate(cast<Function>(copy->lookUp("g"))->sourceOffset);
  EXPECT_EQ(place.file, "g.ptx");
  EXPECT_EQ(place.line, 4U);
}

} // namespace
