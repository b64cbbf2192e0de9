#include "ptxopt/Emulator/Engine/Program.h"

#include "ptxopt/Emulator/Engine/Decoder.h"
#include "ptxopt/IR/CallSite.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/Diagnostics.h"

#include <cstring>

namespace ptxopt::emulator {

uint64_t sizeOf(const Variable &variable) {
  if (std::optional<uint64_t> size = variable.size())
    return *size;
  uint64_t size = 0;
  forEachInitialValue(
      variable, [&](uint64_t offset, const Operand &) { size = offset + byteSize(variable.type); });
  return size;
}

static uint64_t alignFor(uint64_t offset, const Variable &variable) {
  return llvm::alignTo(offset, std::max<uint64_t>(variable.effectiveAlignment(), 1));
}

static bool isManaged(const Variable &variable) {
  return llvm::any_of(variable.attributes,
                      [](const Directive &attribute) { return attribute.name == ".managed"; });
}

Program::Program(Machine &machine, std::unique_ptr<Module> module, MachineCode code)
    : machine_(machine), module_(std::move(module)), code_(std::move(code)) {}

Program::~Program() {
  for (uint64_t start : allocations_)
    machine_.memory.release(start);
  std::scoped_lock lock(machine_.programsMutex_);
  std::erase(machine_.programs_, this);
}

Expected<std::unique_ptr<Program>> Program::load(Machine &machine, std::unique_ptr<Module> module,
                                                 MachineCode code) {
  if (module->pointerWidth() != 64)
    return makeError("32-bit addresses are not emulated");
  std::unique_ptr<Program> program(new Program(machine, std::move(module), std::move(code)));

  llvm::SetVector<Variable *> variables;
  auto note = [&](Symbol &symbol) {
    auto *variable = dyn_cast<Variable>(&symbol);
    if (variable && variable->linkage != Linkage::Extern && !variable->isRange() &&
        (variable->space == StateSpace::Global || variable->space == StateSpace::Const))
      variables.insert(variable);
  };
  for (Symbol *symbol : program->module_->symbols()) {
    note(*symbol);
    if (auto *function = dyn_cast<Function>(symbol))
      function->forEachOwnSymbol(note);
  }
  if (Error error = program->placeVariables(variables.getArrayRef()))
    return error;
  if (Error error = program->placeFunctions())
    return error;
  for (Variable *variable : variables)
    if (Error error = program->initialize(*variable))
      return error;

  std::scoped_lock lock(machine.programsMutex_);
  machine.programs_.push_back(program.get());
  return program;
}

Expected<Region> Program::allocate(uint64_t size, MemoryKind kind, StringRef name) {
  std::optional<Region> region = machine_.memory.allocate(std::max<uint64_t>(size, 1), kind, name);
  if (!region)
    return makeError("there is no memory for the " + Twine(size) + " bytes of '" + name + "'");
  allocations_.push_back(region->start);
  return *region;
}

Error Program::placeVariables(ArrayRef<Variable *> variables) {
  uint64_t constantBytes = 0;
  for (Variable *variable : variables) {
    if (variable->space == StateSpace::Const) {
      addresses_[variable] = constantBytes = alignFor(constantBytes, *variable);
      constantBytes += sizeOf(*variable);
      continue;
    }
    constexpr uint64_t alwaysAligned = 512;
    uint64_t slack = variable->alignment > alwaysAligned ? variable->alignment : 0;
    Expected<Region> region = allocate(
        sizeOf(*variable) + slack,
        isManaged(*variable) ? MemoryKind::Managed : MemoryKind::Variable, variable->name());
    if (!region)
      return region.takeError();
    addresses_[variable] = alignFor(region->start, *variable);
  }
  return constantBytes
             ? allocate(constantBytes, MemoryKind::Constant, ".const").moveInto(constantBank_)
             : Error::success();
}

Error Program::placeFunctions() {
  llvm::DenseSet<const Operand *> callees;
  for (Function *function : module_->definedFunctions())
    function->forEachInstruction([&](Instruction &instruction) {
      if (instruction.is(Opcode::Call))
        callees.insert(&CallSite::calleeOf(instruction));
    });
  for (Symbol *symbol : module_->symbols())
    Module::forEachReference(*symbol, [&](Operand &operand) {
      if (auto *function = dyn_cast<Function>(operand.symbol());
          function && !callees.contains(&operand))
        addressTaken_.insert(&function->resolveAlias());
    });

  for (Function *function : addressTaken_) {
    uint64_t address = 0;
    if (function->isKernel ? code_.hasKernelAddresses : code_.hasRealAddresses) {
      std::string code = code_.functions.lookup(function->name()).code;
      Expected<Region> region = allocate(code.size(), MemoryKind::Code, function->name());
      if (!region)
        return region.takeError();
      llvm::copy(code, region->host);
      address = region->start;
    } else if (!function->isKernel) {
      address = machine_.nextFunctionNumber_.fetch_add(8);
    }
    addresses_[function] = address;
    if (address)
      functions_[address] = function;
  }
  return Error::success();
}

std::optional<uint64_t> Program::addressOf(const Symbol &symbol) const {
  const auto *function = dyn_cast<Function>(&symbol);
  auto found = addresses_.find(function && function->aliasee ? function->aliasee : &symbol);
  return found == addresses_.end() ? std::nullopt : std::optional(found->second);
}

Function *Program::functionAt(uint64_t address) const {
  auto found = functions_.find(address);
  return found == functions_.end() ? nullptr : found->second;
}

Region Program::regionOf(const Variable &variable) const {
  uint64_t address = addresses_.lookup(&variable);
  if (variable.space == StateSpace::Const)
    address += constantBank_.start;
  Region whole = machine_.memory.find(address).value_or(Region{address});
  return {address, sizeOf(variable), whole.hostAddress(address), whole.kind, variable.name()};
}

std::optional<Region> Program::variable(StringRef name) const {
  auto *variable = dyn_cast_if_present<Variable>(module_->lookUp(name));
  return variable && addresses_.contains(variable) ? std::optional(regionOf(*variable))
                                                   : std::nullopt;
}

std::optional<uint64_t> Program::evaluate(const Operand &value) const {
  if (value.isLiteral())
    return value.bits();
  if (value.is(Operand::Kind::Symbol)) {
    std::optional<uint64_t> address = addressOf(*value.symbol());
    if (!address)
      return std::nullopt;
    auto *variable = dyn_cast<Variable>(value.symbol());
    bool isInBank = value.has(Operand::Generic) && variable && variable->space == StateSpace::Const;
    return *address + value.offset() + (isInBank ? constantBank_.start : 0);
  }
  if (!value.is(Operand::Kind::Sum) && !value.is(Operand::Kind::ByteMask))
    return std::nullopt;
  std::optional<uint64_t> left = evaluate(value.elements()[0]),
                          right = evaluate(value.elements()[1]);
  if (!left || !right)
    return std::nullopt;
  if (value.is(Operand::Kind::Sum))
    return *left + *right;
  return *left ? (*right & *left) >> std::countr_zero(*left) : 0;
}

Error Program::initialize(const Variable &variable) {
  if (!variable.initializer || typeClass(variable.type) == TypeClass::Opaque)
    return Error::success();
  Region region = regionOf(variable);
  unsigned size = std::min(byteSize(variable.type), 8U);
  auto built = code_.data.find(variable.name());
  bool isBuilt = built != code_.data.end() && built->second.size() == region.size;
  bool isKnown = true;
  forEachInitialValue(variable, [&](uint64_t offset, const Operand &value) {
    std::optional<uint64_t> bits =
        value.isLiteral() ? literalBits(value, variable.type) : evaluate(value);
    isKnown &= bits && offset + size <= region.size;
    if (isKnown && isBuilt && value.isLiteral())
      std::memcpy(region.host + offset, &built->second[offset], size);
    else if (isKnown)
      std::memcpy(region.host + offset, &*bits, size);
  });
  if (isKnown)
    return Error::success();
  return makeError("the initializer of '" + demangle(variable.name()) +
                   "' names something that has no PTX");
}

Kernel *Program::kernel(StringRef name) {
  auto *function = dyn_cast_if_present<Function>(module_->lookUp(name));
  if (!function || !function->isKernel || !function->isDefined())
    return nullptr;
  std::scoped_lock lock(mutex_);
  std::unique_ptr<Kernel> &kernel = kernels_[function];
  if (!kernel)
    kernel = std::make_unique<Kernel>(*this, *function);
  return kernel.get();
}

Kernel::Kernel(Program &program, Function &function) : program_(program), function_(function) {
  for (Variable *parameter : function.signature.parameters) {
    uint32_t offset = offsets_[parameter] = alignFor(parameterBytes_, *parameter);
    parameters_.push_back({offset, uint32_t(sizeOf(*parameter))});
    parameterBytes_ = offset + parameters_.back().size;
  }
  layOutShared();
  MachineCode::FunctionFacts facts = program.machineCode().functions.lookup(function.name());
  registers_ = facts.registers;
  stackBytes_ = facts.stackBytes;
  staticShared_ = facts.sharedBytes.value_or(staticShared_);
  dynamicSharedLimit = limits::sharedPerBlock - std::min(staticShared_, limits::sharedPerBlock);
}

void Kernel::layOutShared() {
  llvm::SetVector<Function *> reached;
  llvm::SetVector<Variable *> shared;
  bool callsIndirectly = false;
  reached.insert(&function_);
  for (size_t index = 0; index < reached.size(); ++index)
    reached[index]->forEachInstruction([&](Instruction &instruction) {
      if (isIndirectCall(instruction) && !std::exchange(callsIndirectly, true))
        for (Function *target : program_.addressTaken())
          if (!target->isKernel)
            reached.insert(target);
      instruction.forEachSymbol([&](Operand &operand) {
        if (auto *callee = dyn_cast<Function>(operand.symbol()); callee && !callee->isKernel)
          reached.insert(&callee->resolveAlias());
        else if (auto *variable = dyn_cast<Variable>(operand.symbol()))
          if (variable->space == StateSpace::Shared)
            shared.insert(variable);
      });
    });

  uint64_t end = limits::reservedShared;
  for (Variable *variable : shared)
    if (variable->linkage != Linkage::Extern) {
      offsets_[variable] = end = alignFor(end, *variable);
      end += sizeOf(*variable);
    }
  staticShared_ = end - limits::reservedShared;
  end = llvm::alignTo(end, 16);
  for (Variable *variable : shared)
    if (variable->linkage == Linkage::Extern)
      end = alignFor(end, *variable);
  dynamicSharedOffset_ = end;
  for (Variable *variable : shared)
    offsets_.try_emplace(variable, end);
}

std::string Kernel::name() const { return demangle(function_.name()); }

std::optional<uint32_t> Kernel::offsetOf(const Variable &variable) const {
  auto found = offsets_.find(&variable);
  return found == offsets_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Dim3> Kernel::directive(StringRef name) const {
  const Directive *directive = function_.signature.find(name);
  if (!directive)
    return std::nullopt;
  auto at = [&](size_t index) {
    return index < directive->operands.size() ? uint32_t(directive->operands[index].bits()) : 1;
  };
  return Dim3{at(0), at(1), at(2)};
}

Routine &Kernel::routineFor(Function &function) {
  std::scoped_lock lock(mutex_);
  std::unique_ptr<Routine> &routine = routines_[&function];
  if (routine)
    return *routine;
  routine = std::make_unique<Routine>();
  routine->function = &function;
  routine->id = routines_.size() - 1;
  const auto &facts = program_.machineCode().functions;
  auto found = facts.find(("$" + function_.name() + "$" + function.name()).str());
  if (found == facts.end())
    found = facts.find(function.name());
  if (found != facts.end())
    routine->stackBytes = found->second.frameBytes;
  return *routine;
}

void Kernel::decodeOnce(Routine &routine) {
  std::scoped_lock lock(mutex_);
  if (routine.isDecoded)
    return;
  Decoder(*this, routine).run();
  routine.isDecoded.store(true, std::memory_order_release);
}

} // namespace ptxopt::emulator
