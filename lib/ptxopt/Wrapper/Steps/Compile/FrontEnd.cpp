#include "ptxopt/Wrapper/Steps/Compile/FrontEnd.h"

#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <csignal>

namespace ptxopt {

StringRef sourceOf(const Command &frontEnd) {
  return optionValue(frontEnd.arguments, "--orig_src_file_name");
}

static Expected<size_t> findInput(const Command &frontEnd) {
  for (size_t index = frontEnd.arguments.size(); index-- > 0;)
    if (StringRef(frontEnd.arguments[index]).ends_with(".ii"))
      return index;
  return makeError("cannot find the input of '" + frontEnd.program +
                   "'; this version of nvcc is not supported");
}

Expected<std::unique_ptr<llvm::MemoryBuffer>> readFrontEndInput(const Command &frontEnd) {
  Expected<size_t> input = findInput(frontEnd);
  return input ? readFile(frontEnd.arguments[*input]) : input.takeError();
}

Command quietRerunOf(Command frontEnd) {
  // cicc refuses a flag that is given twice.
  llvm::erase(frontEnd.arguments, "-w");

  frontEnd.arguments.insert(frontEnd.arguments.begin(), "-w");
  return frontEnd;
}

static bool lacksResources(StringRef message) {
  return llvm::any_of(ArrayRef<StringRef>{"catastrophic error", "no space left", "quota exceeded",
                                          "file too large", "io failure", "out of memory",
                                          "bad_alloc", "cannot allocate", "could not open"},
                      [&](StringRef sign) { return message.contains_insensitive(sign); });
}

/// None if nothing shows that the source is to blame.
static std::vector<FrontEndResult::Complaint> readComplaints(const ProcessResult &result) {
  llvm::Regex located("^([^ ].*)\\(([0-9]+)\\): [Ee]rror");
  std::vector<FrontEndResult::Complaint> complaints;
  // Indented lines quote the source.
  for (StringRef line : llvm::split(result.err, '\n')) {
    SmallVector<StringRef, 3> parts;
    unsigned number = 0;
    if (located.match(line, &parts) && llvm::to_integer(parts[2], number))
      complaints.push_back({parts[1].str(), number, line.str()});
    else if (!line.starts_with(" ") && lacksResources(line))
      return {};
    else if (!line.starts_with(" ") && line.contains_insensitive("error"))
      complaints.push_back({"", 0, line.str()});
  }
  if (result.signal == SIGSEGV || result.signal == SIGABRT)
    return {{"", 0, "the front end crashed"}};
  return result.signal ? decltype(complaints)() : complaints;
}

Expected<Command> withInput(const Session &session, Command frontEnd, StringRef source) {
  Expected<size_t> index = findInput(frontEnd);
  if (!index)
    return index.takeError();
  std::string &input = frontEnd.arguments[*index];
  input = session.fileFor(input, "edited.ii");
  if (Error error = writeFile(input, source))
    return error;
  // When cicc fails it leaves a file, which nvcc removes only if it has the usual name.
  frontEnd.environment.emplace_back("TMPDIR", llvm::sys::path::parent_path(input));
  return frontEnd;
}

Expected<FrontEndResult> compileEdited(const Session &session, Command frontEnd, StringRef source) {
  if (Error error = withInput(session, frontEnd, source).moveInto(frontEnd))
    return error;
  frontEnd.capture = true;

  // A failure that names no line is the source's only if it happens again.
  for (bool isRepeated = false;; isRepeated = true) {
    Expected<ProcessResult> result = runProcess(frontEnd);
    if (!result)
      return result.takeError();
    if (!result->status)
      return FrontEndResult{{}, !result->out.empty() || !result->err.empty()};
    std::vector<FrontEndResult::Complaint> errors = readComplaints(*result);
    if (errors.empty() && result->signal)
      return failureOf(frontEnd, *result);
    if (errors.empty())
      return makeError("'" + frontEnd.program + "' failed with exit status " +
                       Twine(result->status) + (result->err.empty() ? "" : ": ") +
                       StringRef(result->err).trim());
    if (isRepeated || errors.front().line)
      return FrontEndResult{std::move(errors), true};
  }
}

} // namespace ptxopt
