// Finds the `.version`, `.target` and `.address_size` of a linked module.

#include "ptxopt/Linker/LinkSteps.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt::link {

static Error refuse(const Module &module, const Module &other, const Twine &what,
                    const Twine &otherWhat) {
  return makeError({module.name().str()},
                   "cannot link " + what + " with " + otherWhat + " of '" + other.name() + "'");
}

static std::string describeVersion(const Module &module) {
  return ("'.version " + Twine(module.version.major) + "." + Twine(module.version.minor) + "'")
      .str();
}

static std::string describeTarget(const Module &module) {
  return "'.target " + llvm::join(module.targets, ", ") + "'";
}

/// Code means the same on all architectures of one era. sm_20 stopped flushing
/// subnormal numbers, and sm_70 stopped running a warp's threads in step.
static unsigned era(Architecture architecture) {
  return (architecture.number >= 20) + (architecture.number >= 70);
}

/// The oldest architecture that runs the code of both.
static std::optional<Architecture> cover(Architecture a, Architecture b) {
  if (a.number > b.number)
    std::swap(a, b);
  if (era(a) != era(b) || (a.suffix == 'a' && a.number != b.number) ||
      (a.suffix == 'f' && a.number / 10 != b.number / 10))
    return std::nullopt;
  if (a.suffix && b.suffix != 'a')
    b.suffix = a.suffix;
  return b;
}

/// The words of `.target` that change what instructions do.
static SmallVector<StringRef, 2> modes(const Module &module) {
  SmallVector<StringRef, 2> words;
  for (StringRef word : module.targets)
    if (!Architecture::parse(word) && word != "debug" && word != "texmode_unified")
      words.push_back(word);
  llvm::sort(words);
  return words;
}

static Error checkPair(const Module &module, const Module &other) {
  if (module.pointerWidth() != other.pointerWidth())
    return refuse(module, other, Twine(module.pointerWidth()) + "-bit addresses",
                  "the " + Twine(other.pointerWidth()) + "-bit addresses");
  // Before PTX 2.3 there is no calling convention, and before 1.4 other rounding.
  auto syntax = [](PtxVersion version) {
    return (version >= PtxVersion{1, 4}) + (version >= PtxVersion{2, 3});
  };
  if (syntax(module.version) != syntax(other.version))
    return refuse(module, other, describeVersion(module), describeVersion(other));
  auto a = module.architecture(), b = other.architecture();
  if (modes(module) != modes(other) || (a && b && !cover(*a, *b)))
    return refuse(module, other, describeTarget(module), describeTarget(other));
  return Error::success();
}

Error mergeHeaders(ArrayRef<LinkInput> inputs) {
  // A large link has few different headers, so only those are compared in pairs.
  SmallVector<const Module *> distinct;
  for (const LinkInput &input : inputs) {
    const Module &module = *input.module;
    if (llvm::any_of(distinct, [&](const Module *other) {
          return other->version == module.version && other->targets == module.targets &&
                 other->addressSize == module.addressSize;
        }))
      continue;
    for (const Module *other : distinct)
      if (Error error = checkPair(module, *other))
        return error;
    distinct.push_back(&module);
  }

  Module &first = *inputs.front().module;
  std::optional<Architecture> architecture;
  for (const Module *module : distinct) {
    first.version = std::max(first.version, module->version);
    if (auto own = module->architecture())
      architecture = architecture ? cover(*architecture, *own) : own;
  }
  // "debug" goes with the sections that mergeDebugInfo drops.
  first.targets = modes(first);
  if (architecture)
    first.targets.insert(first.targets.begin(), first.save(architecture->name()));
  return Error::success();
}

} // namespace ptxopt::link

bool ptxopt::canLink(const Module &a, const Module &b) {
  return !llvm::errorToBool(link::checkPair(a, b));
}
