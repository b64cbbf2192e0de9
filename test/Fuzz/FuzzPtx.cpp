// Fuzzes the PTX parser, the printer, the linker and the passes.

#include "Fuzz.h"

#include "ptxopt/Driver/BuiltinPasses.h"
#include "ptxopt/Driver/Rewrite.h"
#include "ptxopt/IR/Clone.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/IR/Verifier.h"
#include "ptxopt/Linker/Link.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt::fuzz {

static Expected<std::unique_ptr<Module>> read(StringRef text) {
  return readPtx(llvm::MemoryBuffer::getMemBufferCopy(text, "fuzz.ptx"));
}

static void requireValid(const Module &module, const Twine &maker) {
  if (Error error = verify(module))
    require(false, maker + " gives a valid module, but: " + toString(std::move(error)));
  require(read(printModule(module)), maker + " gives PTX that parses");
}

static void testPasses(StringRef text, StringRef passes, const World &world) {
  DiagnosticEngine diagnostics([](const Diagnostic &) {});
  RewriteOptions options;
  options.pipeline = require(Pipeline::parse(passes, builtinPasses()), "the passes exist");
  options.world = world;
  options.remarks = {"all"};
  options.output = &llvm::nulls();
  auto rewritten = rewritePtx(llvm::MemoryBuffer::getMemBufferCopy(text), options, diagnostics);
  if (!isRefused(rewritten) && rewritten->changed)
    requireValid(*rewritten->module, passes);
}

static void testLinking(StringRef text) {
  DiagnosticEngine diagnostics([](const Diagnostic &) {});
  std::vector<LinkInput> inputs(2);
  for (LinkInput &input : inputs)
    input = {require(read(text), "the input parses again"), /*isWholeProgram=*/true};
  if (auto linked = linkModules(std::move(inputs), diagnostics); !isRefused(linked))
    requireValid(*linked->module, "linking");
}

void testInput(StringRef bytes) {
  auto module = read(bytes);
  if (isRefused(module))
    return;
  std::string printed = printModule(**module);
  require(printModule(*require(read(printed), "printed PTX parses")) == printed,
          "printed PTX prints as itself");
  require(printModule(*cloneModule(**module)) == printed, "a clone prints as the original");
  printTree(**module, llvm::nulls());

  testPasses(bytes, "dot-cfg,dot-callgraph,print-address-spaces,lint,optimize", {.isClosed = true});
  testPasses(bytes, "optimize,expose-fnaddr", {.isRelocatable = true});
  testPasses(bytes, "guard-pointers,inline,simplify,infer-address-spaces", {});
  testLinking(bytes);
}

} // namespace ptxopt::fuzz
