#include "ptxopt/Parse/Parser.h"

#include "ptxopt/Parse/Encoding.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Support/LargeStack.h"

#include "PtxParser.h"

namespace ptxopt {

Expected<std::unique_ptr<Module>> parseModule(std::unique_ptr<llvm::MemoryBuffer> file) {
  auto text = parse::decodeText(std::move(file));
  if (!text)
    return text.takeError();
  if ((*text)->getBufferSize() >= UINT32_MAX)
    return makeError({(*text)->getBufferIdentifier().str()}, "a module must be smaller than 4 GiB");
  auto module = std::make_unique<Module>(std::move(*text));

  // The parser recurses, and the caller's stack may be small.
  constexpr size_t stackBytesPerLevel = 4096;
  try {
    if (Error error = runWithStack(maxNesting * stackBytesPerLevel, [&] {
          parse::ModuleBuilder builder(*module);
          parse::PtxParser parser(nullptr);
          parser.start(module->source(), builder);
          parser.module();
        }))
      return error;
  } catch (const parse::ParseError &error) {
    return makeError(module->locate(error.position - module->source().begin()), error.message);
  }
  return module;
}

Expected<std::unique_ptr<Module>> parseModule(StringRef text, const Twine &name) {
  return parseModule(llvm::MemoryBuffer::getMemBufferCopy(text, name));
}

} // namespace ptxopt
