#include "ptxopt/Parse/Parser.h"

#include "ptxopt/Parse/Encoding.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Support/thread.h"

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
  constexpr unsigned stackBytesPerLevel = 4096;
  std::optional<parse::ParseError> failure;
  llvm::thread(std::optional(maxNesting * stackBytesPerLevel), [&] {
    try {
      parse::ModuleBuilder builder(*module);
      parse::PtxParser parser(nullptr);
      parser.start(module->source(), builder);
      parser.module();
    } catch (parse::ParseError &error) {
      failure = std::move(error);
    }
  }).join();

  if (failure)
    return makeError(module->locate(failure->position - module->source().begin()),
                     failure->message);
  return module;
}

Expected<std::unique_ptr<Module>> parseModule(StringRef text, const Twine &name) {
  return parseModule(llvm::MemoryBuffer::getMemBufferCopy(text, name));
}

} // namespace ptxopt
