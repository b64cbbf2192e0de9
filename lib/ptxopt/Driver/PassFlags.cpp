#include "ptxopt/Driver/PassFlags.h"

#include "ptxopt/Driver/BuiltinPasses.h"
#include "ptxopt/Driver/Limits/Budget.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

static constexpr llvm::StringLiteral pluginFlag = "load-pass-plugin=";

bool PassFlags::take(StringRef word) {
  isInList_ = false;
  if (!word.consume_front("--") && !word.consume_front("-"))
    return false;
  StringRef name = word.split('=').first;
  isInList_ = name == "pass" || name == "print-after" || word.starts_with("remarks=");
  if (word.starts_with(pluginFlag)) {
    // Objects remember their flags, and may be linked in another directory.
    llvm::SmallString<128> path = word.drop_front(pluginFlag.size());
    bool isAbsolute = !llvm::sys::fs::make_absolute(path);
    words_.push_back(isAbsolute ? (pluginFlag + path).str() : word.str());
    return true;
  }
  if (!isInList_ && name != "max-block-size" && name != "opt-bisect-limit" &&
      !llvm::is_contained(
          {"remarks", "verify-each", "time-passes", "closed-world", "ignore-limits"}, word))
    return false;
  words_.push_back(word.str());
  return true;
}

void PassFlags::addFromEnvironment() {
  std::string word = ("pass=" + StringRef(std::getenv("PTXOPT_PASSES"))).str();
  if (word != "pass=" && !llvm::is_contained(words_, word))
    words_.push_back(word);
}

void PassFlags::continueList(StringRef element) {
  std::string &flag = words_.back();
  flag += ((StringRef(flag).contains('=') ? "," : "=") + element).str();
}

Expected<const PassRegistry &> PassFlags::registry() const {
  std::vector<std::string> plugins;
  for (StringRef word : words_)
    if (word.consume_front(pluginFlag))
      plugins.push_back(word.str());
  return passesWithPlugins(plugins);
}

Expected<RewriteOptions> PassFlags::read() const {
  Expected<const PassRegistry &> passes = registry();
  if (!passes)
    return passes.takeError();
  RewriteOptions options;
  options.output = &llvm::outs();
  options.log = &llvm::errs();
  std::vector<std::string> pipelines;
  for (StringRef word : words_) {
    auto [name, value] = word.split('=');
    options.verifyEach |= name == "verify-each";
    options.timePasses |= name == "time-passes";
    options.world.isClosed |= name == "closed-world";
    options.budget.isIgnored |= name == "ignore-limits";
    if (name == "max-block-size")
      if (Error error = setMaxBlockSize(options.budget, value))
        return error;
    if (name == "opt-bisect-limit" && value.getAsInteger(10, options.bisectLimit.emplace()))
      return makeUsageError("-opt-bisect-limit needs a number, not '" + value + "'");
    if (name == "pass")
      pipelines.push_back(value.str());
    if (name == "remarks" || name == "print-after")
      for (StringRef pass : llvm::split(word == "remarks" ? "all" : value, ','))
        (name == "remarks" ? options.remarks : options.printAfter).push_back(pass.str());
  }
  std::vector<std::string> named = options.remarks;
  llvm::erase(named, limitsTopic);
  llvm::append_range(named, options.printAfter);
  if (Error error = passes->checkSelection(named))
    return error;
  if (Error error = parsePipeline(pipelines, *passes).moveInto(options.pipeline))
    return error;
  return options;
}

} // namespace ptxopt
