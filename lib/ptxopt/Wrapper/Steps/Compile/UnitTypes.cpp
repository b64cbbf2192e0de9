#include "ptxopt/Wrapper/Steps/Compile/UnitTypes.h"

#include "ptxopt/Program/Join/UnitCode.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Steps/Compile/KeptCompile.h"

namespace ptxopt {

Expected<DeviceTypes> describeTypes(const Session &session, const UnitRecord &record,
                                    ArrayRef<std::string> ptxFiles, StringRef hostSource) {
  DeviceTypes types;
  std::map<std::string, DeviceTypes::Parameters> defined;
  std::set<std::string> variables;
  for (auto [path, ptx] : llvm::zip(ptxFiles, record.keptPtx)) {
    Expected<Command> cicc = session.stepThatWrites(path);
    if (!cicc)
      return cicc.takeError();
    // Without these files no target is ruled out.
    for (const std::string &file : {optionValue(cicc->arguments, "--gen_device_file_name").str(),
                                    keptLoweredFile(session, path)})
      if (auto source = llvm::MemoryBuffer::getFile(file))
        types.read((*source)->getBuffer());

    auto module = readUnitPtx(record, ptx);
    if (!module)
      return module.takeError();
    for (Function *function : (*module)->definedFunctions())
      if (auto found = types.functions.find(function->name().str());
          found != types.functions.end() && !function->isKernel)
        defined.insert(*found);
    for (Variable *variable : (*module)->variables())
      if (isUnitState(*variable))
        variables.insert(variable->name().str());
  }
  types.functions = std::move(defined);

  auto host = readFile(hostSource);
  if (!host)
    return host.takeError();
  types.hiddenVariables = findHiddenVariables(
      (*host)->getBuffer(), std::vector<StringRef>(variables.begin(), variables.end()));
  return types;
}

} // namespace ptxopt
