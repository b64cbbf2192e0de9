#include "ptxopt/Transforms/Utils/ConstantBank.h"

#include "ptxopt/Analysis/DefUse.h"
#include "ptxopt/Pass/AnalysisManager.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"

namespace ptxopt {

static bool isConstant(const Variable &variable) { return variable.space == StateSpace::Const; }

uint64_t constantBytes(const Variable &variable) {
  return isConstant(variable) && variable.linkage != Linkage::Extern
             ? variable.size().value_or(0) + variable.effectiveAlignment() - 1
             : 0;
}

static std::vector<Variable *> constantsOf(Module &module) {
  std::vector<Variable *> variables = module.variables();
  for (Function *function : module.definedFunctions())
    function->forEachOwnSymbol([&](Symbol &own) {
      if (auto *variable = dyn_cast<Variable>(&own))
        variables.push_back(variable);
    });
  llvm::erase_if(variables, [](Variable *variable) { return !isConstant(*variable); });
  return variables;
}

/// Whether the result is still an address in the same variable.
static bool passesAddressOn(const Instruction &instruction) {
  return llvm::is_contained({Opcode::Mov, Opcode::Add, Opcode::Sub, Opcode::Mad, Opcode::Selp},
                            instruction.opcode()) &&
         instruction.operand(0).plain<Register>();
}

namespace {

/// Follows the address of each constant to the instructions that name its state space.
class AddressTracer {
public:
  explicit AddressTracer(Module &module) : variables(constantsOf(module)) {
    for (auto [index, variable] : llvm::enumerate(variables))
      indices_[variable] = index;
    together.grow(variables.size());
    for (Variable *variable : module.variables())
      Module::forEachReference(*variable, [&](Operand &operand) {
        isLost |= indices_.contains(operand.symbol()) && !operand.has(Operand::Generic);
      });
    for (Function *function : module.definedFunctions())
      trace(*function);
  }

  std::vector<Variable *> variables;
  llvm::IntEqClasses together;
  /// One of the variables that each may read, or nothing if that is not known.
  llvm::MapVector<Instruction *, std::optional<unsigned>> accesses;
  llvm::DenseSet<unsigned> isNarrow;
  /// Whether an address went where it cannot be followed.
  bool isLost = false;

private:
  void trace(Function &function) {
    AnalysisManager analyses;
    reached_.clear();
    function.forEachInstruction([&](Instruction &instruction) {
      if (instruction.mnemonic().space() == StateSpace::Const && !instruction.is(Opcode::Isspacep))
        accesses.insert({&instruction, std::nullopt});
      // This makes an address from a generic one.
      isLost |= instruction.is(Opcode::Cvta) && instruction.mnemonic().has(Modifier::To) &&
                instruction.mnemonic().space() == StateSpace::Const;
      instruction.forEachSymbol([&](Operand &operand) {
        if (auto found = indices_.find(operand.symbol()); found != indices_.end())
          follow(instruction, found->second, analyses.get<DefUse>(function));
      });
    });
  }

  void follow(Instruction &first, unsigned variable, const DefUse &defUse) {
    for (SmallVector<Instruction *> pending{&first}; !pending.empty();) {
      Instruction &user = *pending.pop_back_val();
      if (auto [known, isNew] = reached_.try_emplace(&user, variable); !isNew) {
        together.join(known->second, variable);
      } else if (user.mnemonic().space() == StateSpace::Const) {
        accesses[&user] = variable;
      } else if (passesAddressOn(user)) {
        Register &result = *user.operand(0).plain<Register>();
        if (bitWidth(result.type()) < user.parent()->parent().module().pointerWidth())
          isNarrow.insert(variable);
        isLost |= defUse.isInSignature(result);
        llvm::append_range(pending, defUse.reads(result));
      } else {
        // A generic load may name the variable itself.
        isLost |= !user.is(Opcode::Setp) && !(user.is(Opcode::Ld) && &user == &first);
      }
    }
  }

  llvm::DenseMap<const Symbol *, unsigned> indices_;
  llvm::DenseMap<Instruction *, unsigned> reached_;
};

} // namespace

ConstantClasses::ConstantClasses(Module &module) {
  AddressTracer tracer(module);
  if (tracer.variables.empty())
    return;
  if (tracer.isLost || llvm::is_contained(llvm::make_second_range(tracer.accesses), std::nullopt))
    for (unsigned index = 0; index < tracer.variables.size(); ++index)
      tracer.together.join(0, index);
  tracer.together.compress();
  classes_.resize(tracer.together.getNumClasses());
  for (auto [index, variable] : llvm::enumerate(tracer.variables)) {
    Class &own = classes_[tracer.together[index]];
    own.variables.insert(variable);
    own.canMove &= !tracer.isNarrow.contains(index) && variable->linkage != Linkage::Extern &&
                   !variable->constantBank;
  }
  for (auto [instruction, variable] : tracer.accesses)
    classes_[tracer.together[variable.value_or(0)]].accesses.insert(instruction);
}

uint64_t ConstantClasses::Class::bytes() const {
  uint64_t total = 0;
  for (const Variable *variable : variables)
    total += constantBytes(*variable);
  return total;
}

void ConstantClasses::Class::moveToGlobalMemory() const {
  for (Variable *variable : variables)
    variable->space = StateSpace::Global;
  for (Instruction *instruction : accesses) {
    const Mnemonic &global = instruction->mnemonic().withSpace(StateSpace::Global);
    StringRef rest = global.spelling();
    std::optional<Architecture> target = instruction->parent()->parent().module().architecture();
    // No kernel writes a constant, so the load can go through the read-only cache.
    bool isCached = target && target->number >= 32 && rest.consume_front("ld.global");
    instruction->setMnemonic(isCached ? Mnemonic::get("ld.global.nc" + rest) : global);
  }
}

std::vector<Variable *> fitConstants(Module &module, uint64_t capacity) {
  // Variables lie in the order of their declarations, so each may be preceded by padding.
  auto bytesInUse = [&] {
    uint64_t bytes = 0;
    for (const Variable *variable : constantsOf(module))
      if (variable->linkage != Linkage::Extern && variable->size())
        bytes = llvm::alignTo(bytes, variable->effectiveAlignment()) + *variable->size();
    return bytes;
  };
  if (bytesInUse() <= capacity)
    return {};

  std::vector<ConstantClasses::Class> classes = ConstantClasses(module).classes();
  std::ranges::stable_sort(classes, std::greater(), [](const ConstantClasses::Class &each) {
    auto isAdded = [](Variable *variable) { return variable->name().starts_with("__ptxopt_"); };
    return std::pair(llvm::all_of(each.variables, isAdded), each.bytes());
  });
  std::vector<Variable *> moved;
  for (const ConstantClasses::Class &each : classes)
    if (each.canMove && bytesInUse() > capacity) {
      each.moveToGlobalMemory();
      llvm::append_range(moved, each.variables);
    }
  return moved;
}

} // namespace ptxopt
