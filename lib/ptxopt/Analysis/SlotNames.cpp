#include "ptxopt/Analysis/SlotNames.h"

#include "ptxopt/Support/MangledName.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

std::string slotName(StringRef symbol) {
  symbol.consume_front(importPrefix);
  MangledName name(symbol.split('$').first);
  const NamePart *function = name.root();
  if (function && function->kind == NamePart::Thunk)
    function = function->parts.front();
  if (!function)
    return symbol.str();
  const NamePart &last = function->baseName();
  if (last.kind == NamePart::Destructor)
    return anyDestructor.str();
  StringRef rest = last.text;
  bool isOperator =
      last.kind != NamePart::Word || (rest.consume_front(anyOperator) && !rest.empty() &&
                                      !llvm::isAlnum(rest.front()) && rest.front() != '_');
  return isOperator ? anyOperator.str() : last.text;
}

} // namespace ptxopt
