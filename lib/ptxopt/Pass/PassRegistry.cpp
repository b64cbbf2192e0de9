#include "ptxopt/Pass/PassRegistry.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

bool PassRegistry::add(const PassInfo &info) { return passes_.try_emplace(info.name, info).second; }

Expected<const PassInfo &> PassRegistry::find(StringRef name) const {
  if (auto found = passes_.find(name); found != passes_.end())
    return found->second;

  StringRef closest;
  unsigned best = std::max<unsigned>(2, name.size() / 3) + 1;
  for (const auto &[known, info] : passes_) {
    unsigned distance = name.edit_distance_insensitive(known, true, best);
    if (name.size() > 3 && StringRef(known).starts_with(name))
      distance = std::min(distance, 2U);
    if (distance < best) {
      best = distance;
      closest = known;
    }
  }
  if (closest.empty())
    return makeUsageError("unknown pass '" + name + "'; 'ptxopt --list-passes' lists them");
  return makeUsageError("unknown pass '" + name + "'; did you mean '" + closest + "'?");
}

Error PassRegistry::checkSelection(ArrayRef<std::string> names) const {
  for (const std::string &name : names)
    if (name != "all")
      if (Error error = find(name).takeError())
        return error;
  return Error::success();
}

void PassRegistry::print(raw_ostream &os) const {
  size_t width = 0;
  for (const auto &[name, info] : passes_)
    width = std::max(width, name.size());
  for (const auto &[name, info] : passes_)
    os << llvm::left_justify(name, width + 2) << info.description << '\n';
}

} // namespace ptxopt
