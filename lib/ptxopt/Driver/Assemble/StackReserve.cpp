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
  // Several units may have the same kernel, if it is a template.
  request.linkage = Linkage::Weak;
  request.space = StateSpace::Global;
  request.type = Type::U8;
}

bool isStackReserve(const Symbol *symbol) {
  return isa<Variable>(symbol) && symbol->name().starts_with(stackReservePrefix);
}

Error applyStackReserves(std::string &bytes, const Module *module) {
  SmallVector<StringRef> names;
  if (module)
    for (const Variable *variable : module->variables())
      if (isStackReserve(variable))
        names.push_back(variable->name());
  if (names.empty() && !StringRef(bytes).contains(stackReservePrefix))
    return Error::success();
  Expected<Cubin> cubin = Cubin::parse(bytes);
  if (!cubin || cubin->isRelocatable())
    return cubin.takeError();
  for (const ElfSymbol &symbol : cubin->symbols())
    names.push_back(symbol.name);
  llvm::StringMap<uint32_t> sizes;
  for (StringRef name : names)
    if (uint32_t size = 0; name.consume_front(stackReservePrefix) &&
                           !name.consumeInteger(10, size) && name.consume_front("_"))
      sizes[name] = std::max(sizes[name], size);
  return cubin->withStackSizes(sizes).moveInto(bytes);
}

} // namespace ptxopt
