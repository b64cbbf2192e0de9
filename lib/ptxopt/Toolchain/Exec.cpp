#include "ptxopt/Toolchain/Exec.h"

#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <cstring>
#include <unistd.h>

namespace ptxopt {

char ToolFailure::ID;

void ToolFailure::log(raw_ostream &os) const { os << "a tool failed with exit status " << status_; }

std::error_code ToolFailure::convertToErrorCode() const { return llvm::inconvertibleErrorCode(); }

Error becomeTool(const Command &command) {
  llvm::outs().flush();
  for (const auto &[name, value] : command.environment)
    setenv(name.c_str(), value.c_str(), 1);
  std::vector<const char *> argv = {command.program.c_str()};
  for (const std::string &argument : command.arguments)
    argv.push_back(argument.c_str());
  argv.push_back(nullptr);
  execv(argv.front(), const_cast<char *const *>(argv.data()));
  return makeError("cannot run '" + command.program + "': " + llvm::sys::StrError());
}

Error failureOf(const Command &command, const ProcessResult &result) {
  if (result.signal)
    return makeError("'" + command.program + "' ended with signal " + Twine(result.signal) + " (" +
                     strsignal(result.signal) + ")");
  return result.status ? llvm::make_error<ToolFailure>(result.status) : Error::success();
}

Error runTool(const Command &command) {
  llvm::outs().flush();
  Expected<ProcessResult> result = runProcess(command);
  return result ? failureOf(command, *result) : result.takeError();
}

Expected<std::string> runToolQuietly(Command command) {
  command.capture = true;
  Expected<ProcessResult> result = runProcess(command);
  if (!result)
    return result.takeError();
  if (!result->status)
    return result->out + result->err;
  llvm::outs() << result->out;
  llvm::errs() << result->err;
  return failureOf(command, *result);
}

Error removeOutput(StringRef path) {
  namespace fs = llvm::sys::fs;
  if (fs::get_file_type(path, /*Follow=*/false) != fs::file_type::regular_file)
    return Error::success();
  std::error_code failure = fs::remove(path);
  return failure ? llvm::createFileError(path, failure) : Error::success();
}

} // namespace ptxopt
