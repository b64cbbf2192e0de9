#include "ptxopt/ISA/Target.h"

namespace ptxopt {

std::optional<Architecture> Architecture::parse(StringRef text) {
  Architecture result;
  if (!text.consume_front("sm_") && !text.consume_front("compute_"))
    return std::nullopt;
  if (text.consumeInteger(10, result.number))
    return std::nullopt;
  if (text == "a" || text == "f")
    result.suffix = text.front();
  else if (!text.empty())
    return std::nullopt;
  return result;
}

std::string Architecture::name() const {
  std::string result = "sm_" + std::to_string(number);
  if (suffix)
    result += suffix;
  return result;
}

bool Architecture::canAssembleFor(Architecture gpu) const {
  if (suffix == 'a')
    return *this == gpu;
  bool isSameFamily = number / 10 == gpu.number / 10;
  return number <= gpu.number && (suffix != 'f' || isSameFamily);
}

} // namespace ptxopt
