#include "ptxopt/Pass/Pass.h"

#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/NameFilter.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

bool World::keepsFrameSmall(const Function &function) const {
  return llvm::is_contained(smallFrames, function.name());
}

void PassContext::remark(const Instruction &instruction, const Twine &message) {
  if (wantsRemarks())
    remark(instruction.parent()->parent().module().locate(instruction), message);
}

bool PassContext::mayChange(const Instruction &call) {
  return countChange([&] {
    const Function &function = call.parent()->parent();
    Location place = function.module().locate(call);
    return ("the call at " + place.file + ":" + Twine(place.line) + " in '" +
            demangle(function.name()) + "'")
        .str();
  });
}

bool PassContext::mayChange(const Function &function) {
  return countChange([&] { return "'" + demangle(function.name()) + "'"; });
}

bool PassContext::mayChange(const Module &module) {
  return countChange([&] { return module.name().str(); });
}

std::vector<PassOptions::Option> PassOptions::remove(StringRef key) {
  knownKeys_.push_back(key.str());
  auto first = std::stable_partition(options_.begin(), options_.end(),
                                     [&](const Option &option) { return option.key != key; });
  std::vector<Option> removed(first, options_.end());
  options_.erase(first, options_.end());
  return removed;
}

bool PassOptions::takeFlag(StringRef key) {
  std::vector<Option> given = remove(key);
  for (const Option &option : given)
    if (option.value)
      reject("option '" + key + "' takes no value");
  return !given.empty();
}

std::vector<std::string> PassOptions::takeAll(StringRef key) {
  std::vector<std::string> values;
  for (const Option &option : remove(key)) {
    if (option.value && !option.value->empty())
      values.push_back(*option.value);
    else
      reject("option '" + key + "' needs a value");
  }
  return values;
}

std::optional<std::string> PassOptions::take(StringRef key) {
  std::vector<std::string> values = takeAll(key);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

unsigned PassOptions::takeNumber(StringRef key, unsigned otherwise) {
  if (auto text = take(key); text && StringRef(*text).getAsInteger(10, otherwise))
    reject("option '" + key + "' needs a number, not '" + *text + "'");
  return otherwise;
}

void PassOptions::takePatterns(StringRef key, NameFilter &filter) {
  for (const std::string &pattern : takeAll(key))
    if (Error error = filter.add(pattern))
      reject("'" + pattern + "' is not a glob pattern: " + toString(std::move(error)));
}

void PassOptions::reject(const Twine &message) {
  if (problem_.empty())
    problem_ = message.str();
}

Error PassOptions::finish() const {
  if (!problem_.empty())
    return makeUsageError("pass '" + pass_ + "': " + problem_);
  if (options_.empty())
    return Error::success();
  return makeUsageError(
      "pass '" + pass_ + "' has no option '" + options_.front().key + "'; " +
      (knownKeys_.empty() ? "it takes none" : "its options are " + llvm::join(knownKeys_, ", ")));
}

} // namespace ptxopt
