#include "ptxopt/Program/Units/LinkOptions.h"

#include "ptxopt/Driver/Planner.h"

#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

Expected<std::unique_ptr<Module>> readUnitPtx(const UnitRecord &unit, StringRef text) {
  return readPtx(llvm::MemoryBuffer::getMemBufferCopy(text, unit.name + ".ptx"));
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
  if (Error error =
          mergeForLink(pipelines, options->pipeline.registry()).moveInto(options->pipeline))
    return error;
  return options;
}

} // namespace ptxopt
