#include "ptxopt/Wrapper/Command/KeepDirectory.h"

#include "ptxopt/Toolchain/Interrupts.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace ptxopt {

Expected<std::string> clearKeepDirectory(StringRef parent, StringRef output) {
  llvm::SmallString<128> path = parent;
  llvm::sys::path::append(path, llvm::sys::path::filename(output) + ".ptxopt");
  if (std::error_code failure = llvm::sys::fs::make_absolute(path))
    return llvm::createFileError(path, failure);
  removeTree(path.c_str());
  return std::string(path);
}

} // namespace ptxopt
