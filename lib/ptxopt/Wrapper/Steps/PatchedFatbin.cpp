#include "ptxopt/Wrapper/Steps/PatchedFatbin.h"

#include "ptxopt/Host/Emit/HostSource.h"
#include "ptxopt/Host/Emit/Patching.h"
#include "ptxopt/Host/Emit/Registration.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Words.h"

namespace ptxopt {

Error packForPatching(const Session &session, Command fatbinary,
                      const std::map<uint64_t, HostValue> &values,
                      const std::map<std::string, std::vector<HostSymbol>> &locals) {
  if (values.empty())
    return runTool(fatbinary);
  llvm::erase_if(fatbinary.arguments,
                 [](StringRef word) { return word.ltrim('-').starts_with("compress"); });
  fatbinary.arguments.emplace_back("-compress=false");
  std::string source = optionValue(fatbinary.arguments, "--embedded-fatbin").str();
  if (optionValue(fatbinary.arguments, "--create").empty())
    fatbinary.arguments.push_back("--create=" + session.fileFor(source, "fatbin"));
  if (Error error = runTool(fatbinary))
    return error;

  auto fatbin = readFile(optionValue(fatbinary.arguments, "--create"));
  if (!fatbin)
    return fatbin.takeError();
  Expected<std::string> patching = patchingSource((*fatbin)->getBuffer(), values, locals);
  if (!patching)
    return patching.takeError();
  return appendToFile(source, patchedRegistrationSource(*patching));
}

} // namespace ptxopt
