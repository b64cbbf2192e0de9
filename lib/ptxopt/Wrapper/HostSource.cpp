#include "ptxopt/Wrapper/HostSource.h"

#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Wrapper/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

std::string assemblyBytes(StringRef bytes) {
  constexpr size_t bytesInLine = 256;
  std::string lines;
  for (; !bytes.empty(); bytes = bytes.substr(bytesInLine))
    lines += ".ascii " + stringLiteral(bytes.take_front(bytesInLine)) + "\n";
  return lines;
}

std::string assemblyStatement(StringRef lines) {
  std::string statement = "__asm__(\n";
  for (StringRef line : llvm::split(lines.rtrim('\n'), '\n'))
    statement += stringLiteral((line + "\n").str()) + "\n";
  return statement + ");\n";
}

Error appendToFile(StringRef path, StringRef text) {
  auto old = readFile(path);
  if (!old)
    return old.takeError();
  return writeFile(path, [&](raw_ostream &os) { os << (*old)->getBuffer() << "\n" << text; });
}

} // namespace ptxopt
