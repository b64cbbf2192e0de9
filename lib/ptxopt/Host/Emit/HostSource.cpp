#include "ptxopt/Host/Emit/HostSource.h"

#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

std::string stringLiteral(StringRef text) {
  std::string literal = "\"";
  for (unsigned char c : text)
    if (llvm::isPrint(c) && c != '"' && c != '\\' && c != '?')
      literal += char(c);
    else
      literal += {'\\', char('0' + (c >> 6)), char('0' + (c >> 3 & 7)), char('0' + (c & 7))};
  return literal + '"';
}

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
