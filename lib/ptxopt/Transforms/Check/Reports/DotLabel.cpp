#include "ptxopt/Transforms/Check/Reports/DotLabel.h"

namespace ptxopt {

std::string dotLabel(StringRef text) {
  std::string quoted = "label=\"";
  for (char character : text) {
    if (character == '\n')
      quoted += "\\l";
    else if (character == '&')
      quoted += "&amp;";
    else if (character == '"' || character == '\\')
      quoted += {'\\', character};
    else if (character != '\t')
      quoted += character;
  }
  return quoted + '"';
}

} // namespace ptxopt
