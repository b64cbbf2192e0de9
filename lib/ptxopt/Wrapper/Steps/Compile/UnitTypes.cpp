#include "ptxopt/Wrapper/Steps/Compile/UnitTypes.h"

#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Program/Join/Hierarchies.h"
#include "ptxopt/Program/Join/UnitCode.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Steps/Compile/KeptCompile.h"

namespace ptxopt {

/// Visits the module of each of `ptxTexts` too.
static Expected<DeviceTypes> readTypes(const Session &session, const UnitRecord &record,
                                       ArrayRef<std::string> ptxFiles,
                                       ArrayRef<std::string> ptxTexts,
                                       function_ref<void(Module &)> visit = nullptr) {
  DeviceTypes types;
  std::map<std::string, DeviceTypes::Parameters> defined;
  for (auto [path, ptx] : llvm::zip(ptxFiles, ptxTexts)) {
    Expected<Command> cicc = session.stepThatWrites(path);
    if (!cicc)
      return cicc.takeError();
    auto module = readUnitPtx(record, ptx);
    if (!module)
      return module.takeError();
    std::vector<StringRef> callers = findIndirectCallers(**module);
    // Without these files no target is ruled out.
    for (const std::string &file : {optionValue(cicc->arguments, "--gen_device_file_name").str(),
                                    keptLoweredFile(session, path)})
      if (auto source = llvm::MemoryBuffer::getFile(file))
        types.read((*source)->getBuffer(), callers);

    for (Function *function : (*module)->definedFunctions())
      if (auto found = types.functions.find(function->name().str());
          found != types.functions.end() && !function->isKernel)
        defined.insert(*found);
    if (visit)
      visit(**module);
  }
  types.functions = std::move(defined);
  return types;
}

Expected<DeviceTypes> describeTypes(const Session &session, const UnitRecord &record,
                                    ArrayRef<std::string> ptxFiles, StringRef hostSource) {
  std::set<std::string> variables;
  auto types = readTypes(session, record, ptxFiles, record.keptPtx, [&](Module &module) {
    for (Variable *variable : module.variables())
      if (isUnitState(*variable))
        variables.insert(variable->name().str());
  });
  auto host = types ? readFile(hostSource) : types.takeError();
  if (!host)
    return host.takeError();
  types->hiddenVariables = findHiddenVariables(
      (*host)->getBuffer(), std::vector<StringRef>(variables.begin(), variables.end()));
  return types;
}

Error addTypesForDeviceLink(const Session &session, ArrayRef<std::string> ptxFiles,
                            UnitRecord &record) {
  Expected<RewriteOptions> options = session.settings().passFlags.read();
  if (!options || !options->pipeline.needs().directCalls || !record.isRelocatable())
    return options.takeError();
  return readTypes(session, record, ptxFiles, record.ptx).moveInto(record.deviceTypes);
}

void useHierarchies(const Command &cicc, RewriteOptions &options) {
  if (!options.pipeline.needs().directCalls || !options.world.isClosed)
    return;
  options.annotate =
      [path = optionValue(cicc.arguments, "--gen_device_file_name").str()](Module &module) {
        if (llvm::count_if(module.variables(), [](Variable *each) { return isVtable(*each); }) < 2)
          return;
        auto source = llvm::MemoryBuffer::getFile(path);
        if (!source)
          return;
        DeviceTypes types;
        types.read((*source)->getBuffer(), findIndirectCallers(module));
        TypeMatcher matcher;
        matcher.add(types);
        HierarchyMarker(matcher).mark(module, types);
      };
}

} // namespace ptxopt
