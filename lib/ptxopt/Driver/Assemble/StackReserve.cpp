#include "ptxopt/Driver/Assemble/StackReserve.h"

#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/IR/Module.h"

namespace ptxopt {

void reserveStack(Function &kernel, uint64_t bytes) {
  Module &module = kernel.module();
  std::string name = (stackReservePrefix + Twine(bytes) + "_" + kernel.name()).str();
  if (module.lookUp(name))
    return;
  Variable &request = module.addVariable(name);
  request.linkage = Linkage::Visible;
  request.space = StateSpace::Global;
  request.type = Type::U8;
}

Error applyStackReserves(std::string &bytes) {
  if (!StringRef(bytes).contains(stackReservePrefix))
    return Error::success();
  Expected<Cubin> cubin = Cubin::parse(bytes);
  if (!cubin || cubin->isRelocatable())
    return cubin.takeError();
  llvm::StringMap<uint32_t> sizes;
  for (const ElfSymbol &symbol : cubin->symbols()) {
    StringRef name = symbol.name;
    if (uint32_t size = 0; name.consume_front(stackReservePrefix) &&
                           !name.consumeInteger(10, size) && name.consume_front("_"))
      sizes[name] = std::max(sizes[name], size);
  }
  return cubin->withStackSizes(sizes).moveInto(bytes);
}

} // namespace ptxopt
