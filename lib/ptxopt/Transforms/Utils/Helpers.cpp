#include "ptxopt/Transforms/Utils/Helpers.h"

#include "ptxopt/IR/Module.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace ptxopt {

static Variable *createParameter(Module &module, StateSpace space, Type type) {
  auto &parameter = module.create<Variable>(module.uniqueLocalName());
  parameter.space = space;
  parameter.type = type;
  parameter.isLocal = true;
  return &parameter;
}

Helper addHelper(Module &module, const Twine &name, unsigned parameterCount) {
  Helper helper{module.addFunction(name), {}};
  Function &function = helper.function;
  function.isNormalized = true;
  function.createBlock();

  SmallVector<Variable *> variables(parameterCount);
  for (Variable *&variable : variables) {
    variable = createParameter(module, StateSpace::Reg, Type::B64);
    variable->reg = &function.addRegister(variable->name(), *variable);
    helper.parameters.push_back(variable->reg);
  }
  function.signature.parameters = module.copy<Variable *>(variables);
  return helper;
}

Function &addHelperLike(Module &module, const Twine &name, const Signature &signature) {
  Function &function = addHelper(module, name, 0).function;
  auto copy = [&](ArrayRef<Variable *> variables) {
    return module.copy<Variable *>(llvm::map_to_vector(variables, [&](const Variable *model) {
      auto &variable = module.create<Variable>(*model);
      variable.setName(module.uniqueLocalName());
      variable.reg = nullptr;
      return &variable;
    }));
  };
  function.signature.results = copy(signature.results);
  function.signature.parameters = copy(signature.parameters);
  return function;
}

void markNoReturn(Function &helper) {
  if (helper.module().version >= PtxVersion{6, 4})
    helper.signature.directives = helper.module().copy<Directive>(Directive{".noreturn"});
}

void callHelper(Builder &builder, Function &helper, ArrayRef<Operand> arguments) {
  auto inRegister = [](Operand value) { return CallValue{nullptr, {{0, Type::None, value}}}; };
  builder.call(helper, llvm::map_to_vector(arguments, inRegister));
}

Function &declareVprintf(Module &module) {
  if (auto *declared = dyn_cast_if_present<Function>(module.lookUp("vprintf")))
    return *declared;
  Function &vprintf = module.addFunction("vprintf");
  vprintf.linkage = Linkage::Extern;
  auto parameter = [&](Type type) { return createParameter(module, StateSpace::Param, type); };
  vprintf.signature.results = module.copy<Variable *>(parameter(Type::B32));
  vprintf.signature.parameters =
      module.copy<Variable *>({parameter(Type::B64), parameter(Type::B64)});
  return vprintf;
}

} // namespace ptxopt
