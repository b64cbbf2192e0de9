#include "ptxopt/Binary/BinaryFile.h"

#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Support/Diagnostics.h"

#include <deque>

namespace ptxopt {

static Error inMember(StringRef member, Error error) {
  if (!error || member.empty())
    return error;
  return makeError("in member '" + member + "': " + toString(std::move(error)));
}

std::string GpuModule::name() const {
  StringRef source = member;
  for (const FatbinEntry &entry : fatbin.entries())
    if (source.empty())
      source = entry.identifier().trim();
  std::string text = "module " + std::to_string(number);
  return source.empty() ? text : (text + " (" + source + ")").str();
}

bool BinaryFile::hasMagic(StringRef bytes) {
  return Fatbin::hasMagic(bytes) || ElfFile::hasMagic(bytes) || Archive::hasMagic(bytes);
}

Expected<BinaryFile> BinaryFile::parse(StringRef bytes) {
  if (!hasMagic(bytes))
    return makeError("not a cubin, a fat binary, an ELF file or an archive");
  BinaryFile file;
  file.bytes_ = bytes;
  if (Archive::hasMagic(bytes)) {
    if (Error error = Archive::parse(bytes).moveInto(file.archive_))
      return error;
    for (const ArchiveMember &member : file.archive_->members())
      if (Error error = inMember(member.name, file.addPart(member.name, member.contents)))
        return error;
  } else if (Error error = file.addPart({}, bytes)) {
    return error;
  }
  if (file.modules_.empty())
    return makeError("the file holds no GPU code");
  return file;
}

Error BinaryFile::addPart(StringRef member, StringRef bytes) {
  Part part{member, bytes, modules_.size()};
  Expected<std::vector<EmbeddedFatbin>> fatbins = readPart(part);
  if (!fatbins)
    return fatbins.takeError();
  for (EmbeddedFatbin &embedded : *fatbins) {
    bool isLinkedUnit = embedded.section == relocatableFatbinSection && part.host->isLinked();
    modules_.push_back({std::move(embedded.fatbin), modules_.size() + 1, member, embedded.section,
                        part.wrappedCubin != nullptr, isLinkedUnit, embedded.isDeviceLink});
  }
  part.moduleCount = fatbins->size();
  parts_.push_back(std::move(part));
  return Error::success();
}

Expected<std::vector<EmbeddedFatbin>> BinaryFile::readPart(Part &part) {
  StringRef bytes = part.bytes;
  if (Cubin::hasMagic(bytes)) {
    Expected<Cubin> cubin = Cubin::parse(bytes);
    if (!cubin)
      return cubin.takeError();
    auto entry = FatbinEntry::createCubin(bytes, cubin->architecture(), Compression::None);
    if (!entry)
      return entry.takeError();
    part.wrappedCubin = std::make_unique<std::string>(Fatbin::create(StringRef(*entry)));
    bytes = *part.wrappedCubin;
  } else if (ElfFile::hasMagic(bytes)) {
    if (Error error = HostElf::parse(bytes).moveInto(part.host))
      return error;
    return part.host->fatbins().vec();
  }

  std::vector<EmbeddedFatbin> embedded;
  if (!Fatbin::hasMagic(bytes))
    return embedded;
  Expected<std::vector<Fatbin>> fatbins = Fatbin::parseAll(bytes);
  if (!fatbins)
    return fatbins.takeError();
  for (Fatbin &fatbin : *fatbins)
    embedded.push_back({std::move(fatbin), {}});
  return embedded;
}

Expected<std::string> BinaryFile::replaceIn(const Part &part, ArrayRef<Replacement> replacements) {
  if (part.host)
    return part.host->replace(replacements);
  if (!part.wrappedCubin)
    return Splice(part.bytes, replacements).takeBytes();
  Expected<Fatbin> fatbin = Fatbin::parse(replacements.front().bytes);
  if (!fatbin)
    return fatbin.takeError();
  if (fatbin->entries().size() != 1)
    return makeError("a cubin that stands alone cannot be dropped");
  FatbinEntry entry = fatbin->entries().front();
  return entry.bytes().take_back(entry.storedSize()).str();
}

Expected<std::string> BinaryFile::replace(const std::map<size_t, std::string> &fatbins) const {
  std::deque<std::string> storage;
  std::vector<Replacement> members;
  for (const Part &part : parts_) {
    std::vector<Replacement> replacements;
    for (const GpuModule &module : modules().slice(part.firstModule, part.moduleCount))
      if (auto found = fatbins.find(module.number); found != fatbins.end())
        replacements.push_back(
            {module.fatbin.bytes(), found->second, storage.emplace_back(module.name())});
    if (replacements.empty())
      continue;
    Expected<std::string> bytes = replaceIn(part, replacements);
    if (!archive_)
      return bytes;
    if (!bytes)
      return inMember(part.member, bytes.takeError());
    members.push_back({part.bytes, storage.emplace_back(std::move(*bytes))});
  }
  return members.empty() ? bytes_.str() : archive_->replace(members);
}

} // namespace ptxopt
