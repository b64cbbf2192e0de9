#include "ptxopt/Program/Join/JoinPlan.h"

#include "ptxopt/Driver/Assemble/PtxasOptions.h"
#include "ptxopt/Program/Join/GroupNames.h"
#include "ptxopt/Program/Join/SharedMemoryFit.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Transforms/Utils/ConstantBank.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

using ImageKind = std::pair<Architecture, bool>;

class JoinPlan::Builder {
public:
  Builder(JoinPlan &plan, DiagnosticEngine &diagnostics) : plan_(plan), diagnostics_(diagnostics) {}

  Error run(const PassFlags &flags) {
    plan_.units = Unit::collect(plan_.records);
    for (const Unit &unit : plan_.units)
      if (Error error = readOptions(unit, flags))
        return error;
    if (Error error = readVariants())
      return error;
    findAllNeeds();
    if (plan_.atLoad) {
      Architecture gpu = plan_.atLoad->gpu;
      plan_.groups.push_back(
          {.units = {plan_.atLoad->unit},
           .images = {{false, gpu, variantFor_[gpu]}, {true, gpu, variantFor_[gpu]}}});
      return Error::success();
    }
    formGroups();
    for (Group &group : plan_.groups) {
      chooseImages(group);
      separateNames(group);
    }
    return Error::success();
  }

private:
  /// What decides whether one run of ptxas can build two units.
  struct Traits {
    std::set<ImageKind> images;
    bool isDebug = false;
    /// ptxas pads the shared memory of all kernels for the array that asks for the most.
    uint64_t dynamicAlignment = 0;
    uint64_t constantBytes = 0;
  };

  Error readOptions(const Unit &unit, const PassFlags &flags) {
    std::vector<UnitRecord> records;
    std::vector<std::vector<std::string>> lists;
    Traits &traits = traits_.emplace_back();
    for (size_t index : unit.records) {
      const UnitRecord &record = plan_.records[index];
      records.emplace_back().passFlags = record.passFlags;
      lists.push_back(codeOptions(record.ptxasOptions));
      for (const UnitRecord::Image &image : record.images) {
        std::optional<Architecture> architecture = Architecture::parse(image.architecture);
        if (!architecture)
          return makeError({record.name}, "the unit was built for '" + image.architecture +
                                              "', which is not an architecture");
        traits.images.emplace(*architecture, image.isPtx);
      }
    }

    std::vector<std::string> &common = plan_.ptxasOptions.emplace_back(commonOptions(lists));
    for (auto [index, own] : llvm::zip(unit.records, lists))
      if (std::vector<std::string> lost = optionsLostIn(common, own); !lost.empty())
        diagnostics_.warn({plan_.records[index].name},
                          "portable-calls assembles all -rdc units together, and so without '" +
                              llvm::join(lost, " ") + "', which not all of them have");
    // Only one unit gets its passes then, and the plugins of the others need not be there.
    if (plan_.atLoad && &unit != &plan_.units[plan_.atLoad->unit]) {
      plan_.options.emplace_back();
      return Error::success();
    }
    return readLinkOptions(records, flags).moveInto(plan_.options.emplace_back());
  }

  Expected<UnitCode *> codeFor(size_t index, Architecture architecture) {
    const Unit &unit = plan_.units[index];
    std::vector<size_t> sources;
    for (size_t record : unit.records) {
      std::optional<size_t> source = plan_.records[record].sourceFor(architecture.name());
      if (!source)
        return nullptr;
      sources.push_back(*source);
    }
    std::unique_ptr<UnitCode> &code = plan_.code_[{index, sources}];
    if (code)
      return code.get();
    if (Error error = UnitCode::read(unit, sources, plan_.records, plan_.facts).moveInto(code))
      return error;

    Traits &traits = traits_[index];
    uint64_t constants = 0;
    for (const Variable *variable : code->kept().variables())
      constants += constantBytes(*variable);
    traits.dynamicAlignment = std::max(traits.dynamicAlignment, dynamicAlignment(code->kept()));
    traits.constantBytes = std::max(traits.constantBytes, constants);
    traits.isDebug |= code->stock().isDebug();
    return code.get();
  }

  Error readVariants() {
    for (const Traits &traits : traits_)
      for (Architecture architecture : llvm::make_first_range(traits.images))
        variantFor_[architecture] = nullptr;
    if (plan_.atLoad)
      variantFor_ = {{plan_.atLoad->gpu, nullptr}};
    for (auto &[architecture, variant] : variantFor_) {
      std::vector<UnitCode *> units(plan_.units.size());
      for (auto [index, code] : llvm::enumerate(units))
        if (Error error = codeFor(index, architecture).moveInto(code))
          return error;
      variant = &plan_.variants_.try_emplace(units, Variant{units}).first->second;
      if (!llvm::is_contained(inOrder_, variant))
        inOrder_.push_back(variant);
    }
    return Error::success();
  }

  bool areAlike(size_t a, size_t b) const {
    const Traits &x = traits_[a], &y = traits_[b];
    return plan_.ptxasOptions[a] == plan_.ptxasOptions[b] && x.images == y.images && !x.isDebug &&
           !y.isDebug && x.dynamicAlignment == y.dynamicAlignment;
  }

  bool takesRealAddresses(size_t unit, size_t owner) const {
    return plan_.exposesAddresses(unit) && plan_.exposesAddresses(owner) && areAlike(unit, owner);
  }

  void findAllNeeds() {
    FunctionValues &values = plan_.values.emplace(plan_.facts, plan_.units.size() > 1);
    for (const auto &[key, code] : plan_.code_)
      if (plan_.atLoad)
        values.adopt(*code, plan_.atLoad->units[key.first].values[code->sourcesKey()]);
      else
        values.add(*code);
    values.finish();
    for (const Unit &unit : plan_.units)
      plan_.types.add(unit.types);

    // Most of what holds for one GPU holds for the next.
    llvm::StringSet<> said;
    DiagnosticEngine once([&](const Diagnostic &diagnostic) {
      if (said.insert(diagnostic.location.file + diagnostic.message).second)
        diagnostics_.report(diagnostic);
    });
    for (Variant *variant : inOrder_)
      variant->needs =
          findNeeds({variant->units, plan_.facts, values, plan_.types,
                     [&](size_t unit, size_t owner) { return takesRealAddresses(unit, owner); }},
                    once);
  }

  void forEachNeed(function_ref<void(size_t unit, const Needs &)> visit) const {
    for (const Variant *variant : inOrder_)
      for (auto [unit, needs] : llvm::enumerate(variant->needs))
        visit(unit, needs);
  }

  void formGroups() {
    llvm::IntEqClasses together(plan_.units.size());
    forEachNeed([&](size_t unit, const Needs &needs) {
      for (const auto &[owner, code] : needs.code)
        if (llvm::any_of(code, [](Symbol *symbol) { return isUnitState(*symbol); }))
          together.join(unit, owner);
      // The host's pointer to a member is translated by the address of the object's vtable, and
      // that also tells its class.
      for (const Needs::Vtable &vtable : needs.vtables)
        if (vtable.isAskedAbout ||
            (!plan_.facts.host.hostSlots.empty() &&
             plan_.facts.host.mayHaveOtherSlots(vtable.table.symbol->name())))
          together.join(unit, vtable.builder);
    });

    auto joinIfFree = [&](size_t a, size_t b) {
      if (together.findLeader(a) == together.findLeader(b))
        return;
      uint64_t constants = roomForPasses;
      for (size_t unit = 0; unit < traits_.size(); ++unit)
        if (size_t leader = together.findLeader(unit);
            leader == together.findLeader(a) || leader == together.findLeader(b))
          constants += areAlike(unit, a) ? traits_[unit].constantBytes : constantBankSize;
      if (constants <= constantBankSize)
        together.join(a, b);
    };
    forEachNeed([&](size_t unit, const Needs &needs) {
      // In one module a call can test the vtable pointer, which is faster than reading the slot.
      for (const Needs::Vtable &vtable : needs.vtables)
        joinIfFree(unit, vtable.builder);
      for (size_t owner : llvm::make_first_range(needs.code))
        if (takesRealAddresses(unit, owner))
          joinIfFree(unit, owner);
    });

    together.compress();
    plan_.groups.resize(together.getNumClasses());
    for (size_t unit = 0; unit < plan_.units.size(); ++unit) {
      Group &group = plan_.groups[together[unit]];
      group.isUniform &= group.units.empty() || areAlike(group.units.front(), unit);
      group.units.push_back(unit);
    }
    llvm::erase_if(plan_.groups, [&](const Group &group) {
      return group.units.size() == 1 && !isBuiltAnew(group.units.front());
    });
  }

  /// The checks of guard-calls cover all loads and stores, and need the link's host code. Other
  /// files find a unit's variables through a table in the new module.
  bool isBuiltAnew(size_t unit) const {
    bool isChecked = plan_.options[unit].pipeline.needs().checkedCalls;
    return llvm::any_of(inOrder_, [&](const Variant *variant) {
      const UnitCode *code = variant->units[unit];
      return code &&
             (code->usesPointers() || (isChecked && !code->stock().definedFunctions().empty()) ||
              llvm::any_of(variant->needs[unit].offered,
                           [](Symbol *symbol) { return isUnitState(*symbol); }));
    });
  }

  /// The units' own, and those of the GPUs for which they would get other borrowed code.
  void chooseImages(Group &group) {
    std::set<ImageKind> kinds;
    for (size_t unit : group.units)
      kinds.insert(traits_[unit].images.begin(), traits_[unit].images.end());
    bool shipsPtx = llvm::is_contained(llvm::make_second_range(kinds), true);
    for (const auto &[architecture, variant] : variantFor_)
      for (size_t unit : group.units)
        for (size_t lender : llvm::make_first_range(variant->needs[unit].code))
          for (bool isPtx : {false, shipsPtx})
            if (traits_[lender].images.contains({architecture, isPtx}))
              kinds.emplace(architecture, isPtx);

    // The driver prefers a cubin of an earlier GPU of the family to PTX, even if it lacks a unit.
    auto hasAllUnits = [&](Architecture architecture) {
      return llvm::all_of(group.units,
                          [&](size_t unit) { return variantFor_[architecture]->units[unit]; });
    };
    const std::set<ImageKind> given = kinds;
    for (auto [partial, isPtx] : given)
      if (!isPtx && !hasAllUnits(partial))
        for (Architecture later : llvm::make_first_range(given))
          if (partial < later && partial.number / 10 == later.number / 10)
            kinds.emplace(later, false);

    for (auto [architecture, isPtx] : kinds) {
      const Variant *variant = variantFor_[architecture];
      // Both are for one GPU, and only the second is sure to have all the units.
      bool isOutdone =
          !isPtx && !architecture.suffix && kinds.contains({{architecture.number, 'a'}, false});
      if (!isOutdone &&
          llvm::any_of(group.units, [&](size_t unit) { return variant->units[unit]; }))
        group.images.push_back({isPtx, architecture, variant});
    }
  }

  /// The host registers one name for all architectures.
  void separateNames(const Group &group) {
    llvm::StringMap<size_t> owners;
    for (size_t unit : group.units)
      for (const Variant *variant : inOrder_)
        if (const UnitCode *code = variant->units[unit])
          for (const Module *module : {&code->stock(), &code->kept()})
            for (const Symbol *symbol : module->symbols())
              if (isRegistered(*symbol) &&
                  owners.try_emplace(symbol->name(), unit).first->second != unit)
                plan_.units[unit].renames[symbol->name().str()] = nameInGroup(symbol->name(), unit);
  }

  JoinPlan &plan_;
  DiagnosticEngine &diagnostics_;
  std::vector<Traits> traits_;
  std::map<Architecture, Variant *> variantFor_;
  std::vector<Variant *> inOrder_;
};

Expected<std::unique_ptr<JoinPlan>> JoinPlan::create(const LinkedProgram &program,
                                                     const PassFlags &flags,
                                                     DiagnosticEngine &diagnostics) {
  auto plan = std::make_unique<JoinPlan>();
  plan->records = program.units;
  if (Error error = ProgramFacts::merge(program).moveInto(plan->facts))
    return error;
  if (Error error = Builder(*plan, diagnostics).run(flags))
    return error;
  return plan;
}

Expected<std::unique_ptr<JoinPlan>> JoinPlan::create(ArrayRef<UnitRecord> records,
                                                     ProgramFacts facts, LoadTimeLink link,
                                                     const PassFlags &flags,
                                                     DiagnosticEngine &diagnostics) {
  auto plan = std::make_unique<JoinPlan>();
  plan->records = records;
  plan->facts = std::move(facts);
  plan->atLoad = std::move(link);
  if (Error error = Builder(*plan, diagnostics).run(flags))
    return error;
  return plan;
}

} // namespace ptxopt
