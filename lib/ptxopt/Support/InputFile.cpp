#include "ptxopt/Support/InputFile.h"

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(StringRef path) {
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path, /*IsText=*/false,
                                                   /*RequiresNullTerminator=*/false);
  if (!buffer)
    return makeError({path.str()}, "cannot read the file: " + buffer.getError().message());
  return std::move(*buffer);
}

} // namespace ptxopt
