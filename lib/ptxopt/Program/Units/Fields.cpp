#include "ptxopt/Program/Units/Fields.h"

namespace ptxopt {

bool fields::Reader::advance() {
  return llvm::expectedToStdOptional(in_.read(current_)).value_or(false);
}

bool fields::Reader::skipValue() {
  for (uint64_t left = 1; left; --left) {
    if (!advance())
      return false;
    if (is(Type::Array) || is(Type::Map))
      left += current_.Length * (is(Type::Map) ? 2 : 1);
  }
  return true;
}

bool fields::Reader::repeat(Type type, function_ref<bool()> readOne) {
  if (!is(type))
    return false;
  for (size_t left = current_.Length; left; --left)
    if (!readOne())
      return false;
  return true;
}

} // namespace ptxopt
