#include "ptxopt/Wrapper/LinkOptions.h"

#include "ptxopt/Driver/BuiltinPasses.h"

#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

Expected<std::unique_ptr<Module>> readUnitPtx(const UnitRecord &unit, StringRef text) {
  return readPtx(llvm::MemoryBuffer::getMemBufferCopy(text, unit.name + ".ptx"));
}

Expected<Pipeline> selectPasses(ArrayRef<Pipeline> pipelines, const PassRegistry &registry,
                                function_ref<bool(const PassInfo &)> accepts) {
  std::vector<std::string> texts;
  for (auto [index, pipeline] : llvm::enumerate(pipelines))
    for (const Pipeline::Step &step : pipeline.steps()) {
      auto hasIt = [&](const Pipeline &earlier) { return earlier.contains(step.info->name); };
      if (!accepts(*step.info) || llvm::any_of(pipelines.take_front(index), hasIt))
        continue;
      std::string &text = texts.emplace_back(step.info->name + "<");
      for (const PassOptions::Option &option : step.options)
        text += option.key + (option.value ? "=" + *option.value : "") + ";";
      text += ">";
    }
  return parsePipeline(texts, registry);
}

PassFlags mergeFlags(ArrayRef<UnitRecord> units, const PassFlags &flags) {
  std::vector<std::string> words = flags.words();
  for (const UnitRecord &unit : units)
    llvm::append_range(words, unit.passFlags);
  return PassFlags(std::move(words));
}

Expected<RewriteOptions> readLinkOptions(ArrayRef<UnitRecord> units, const PassFlags &flags) {
  std::vector<Pipeline> pipelines;
  for (size_t index = 0; index <= units.size(); ++index) {
    Expected<RewriteOptions> own = (index ? PassFlags(units[index - 1].passFlags) : flags).read();
    if (!own)
      return own.takeError();
    pipelines.push_back(own->pipeline);
  }
  Expected<RewriteOptions> options = mergeFlags(units, flags).read();
  if (!options)
    return options;
  options->world.isClosed = true;
  if (options->pipeline.empty())
    return options;
  const PassRegistry &registry = options->pipeline.registry();

  bool isPortable = options->pipeline.contains("portable-calls");
  std::vector<Pipeline> stages;
  for (int stage = 0; stage < 3; ++stage)
    if (Error error = selectPasses(pipelines, registry, [&](const PassInfo &pass) {
                        return !pass.isReport &&
                               stage == (pass.name == "portable-calls"              ? 1
                                         : pass.name == "guard-calls" && isPortable ? 2
                                                                                    : 0);
                      }).moveInto(stages.emplace_back()))
      return error;
  if (Error error = selectPasses(stages, registry, [](const PassInfo &) {
                      return true;
                    }).moveInto(options->pipeline))
    return error;
  return options;
}

} // namespace ptxopt
