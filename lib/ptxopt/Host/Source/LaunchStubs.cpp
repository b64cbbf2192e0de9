#include "ptxopt/Host/Source/LaunchStubs.h"

#include "ptxopt/Host/Source/SourceTokens.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

std::string decayCapturedFunctions(StringRef stubs) {
  std::string mended = stubs.str();
  SourceTokens tokens(stubs);
  for (size_t start = 0; start < tokens.size(); ++start) {
    if (!tokens.isSpelt(start, {"__nv_dl_wrapper_t", "<"}) &&
        !tokens.isSpelt(start, {"__nv_hdl_wrapper_t", "<"}))
      continue;
    int depth = 1;
    for (size_t index = start + 2; depth && index < tokens.size();
         index = tokens.closing(index) + 1) {
      depth += (tokens.at(index) == "<") - (tokens.at(index) == ">");
      if (depth == 1 && tokens.isSpelt(index, {"(", "&", ")", "("}))
        mended[tokens.at(index + 1).begin() - stubs.begin()] = '*';
    }
  }
  return mended;
}

std::string withoutFatbin(StringRef stubs) {
  std::string kept;
  for (StringRef line : llvm::split(stubs, '\n'))
    if (!line.ends_with(".fatbin.c\"") && !line.contains("__sti____cudaRegisterAll"))
      kept.append(line).push_back('\n');
  return kept;
}

} // namespace ptxopt
