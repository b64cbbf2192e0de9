#include "ptxopt/Wrapper/PassFlags.h"

#include "ptxopt/Driver/BuiltinPasses.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

bool PassFlags::take(StringRef word) {
  isInList_ = false;
  if (!word.consume_front("--") && !word.consume_front("-"))
    return false;
  StringRef name = word.split('=').first;
  isInList_ = name == "pass" || name == "print-after" || word.starts_with("remarks=");
  if (!isInList_ &&
      !llvm::is_contained({"remarks", "verify-each", "time-passes", "closed-world"}, word))
    return false;
  words_.push_back(word.str());
  return true;
}

void PassFlags::continueList(StringRef element) {
  std::string &flag = words_.back();
  flag += ((StringRef(flag).contains('=') ? "," : "=") + element).str();
}

static Error readPassNames(StringRef list, std::vector<std::string> &names) {
  for (StringRef name : llvm::split(list, ',')) {
    if (name != "all")
      if (auto pass = builtinPasses().find(name); !pass)
        return pass.takeError();
    names.push_back(name.str());
  }
  return Error::success();
}

Expected<RewriteOptions> PassFlags::read() const {
  RewriteOptions options;
  options.output = &llvm::outs();
  options.log = &llvm::errs();
  std::vector<std::string> pipelines;
  for (StringRef word : words_) {
    auto [name, value] = word.split('=');
    options.verifyEach |= name == "verify-each";
    options.timePasses |= name == "time-passes";
    options.world.isClosed |= name == "closed-world";
    if (name == "pass")
      pipelines.push_back(value.str());
    if (name == "remarks" || name == "print-after")
      if (Error error = readPassNames(word == "remarks" ? "all" : value,
                                      name == "remarks" ? options.remarks : options.printAfter))
        return error;
  }
  if (Error error = parsePipeline(pipelines).moveInto(options.pipeline))
    return error;
  return options;
}

} // namespace ptxopt
