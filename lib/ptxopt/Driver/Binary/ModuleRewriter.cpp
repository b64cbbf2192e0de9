#include "ptxopt/Driver/Binary/ModuleRewriter.h"

#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Driver/Assemble/DeviceLink.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

std::string ModuleRewriter::entryName(size_t index) const {
  std::string member = module_.member.empty() ? "" : module_.member.str() + ", ";
  if (module_.isBareCubin && member.empty())
    return fileName_.str();
  return (fileName_ + "(" + member + "module " + Twine(module_.number) + ", " +
          entries_[index].architecture.name() + ")")
      .str();
}

Error ModuleRewriter::located(Error error) const {
  return llvm::handleErrors(std::move(error), [&](std::unique_ptr<DiagnosticError> failure) {
    if (!failure->diagnostic().location.file.empty())
      return Error(std::move(failure));
    return makeError({fileName_.str()}, module_.name() + ": " + failure->diagnostic().message);
  });
}

bool ModuleRewriter::hasAny(ArrayRef<size_t> indices, EntryKind kind) const {
  return llvm::any_of(indices, [&](size_t index) { return entries_[index].is(kind); });
}

bool ModuleRewriter::changed() const {
  return llvm::any_of(replacements_, [](const auto &bytes) { return bytes.has_value(); });
}

bool ModuleRewriter::isDeviceLink() const {
  return module_.isDeviceLink && llvm::any_of(entries_, std::mem_fn(&EntryInfo::hasFunctions)) &&
         llvm::none_of(entries_, [](const EntryInfo &info) { return info.is(EntryKind::Ptx); });
}

std::string ModuleRewriter::fatbin() const {
  std::vector<StringRef> entries;
  for (auto [info, replacement] : llvm::zip(entries_, replacements_))
    entries.push_back(replacement ? *replacement : info.entry->bytes());
  return module_.fatbin.withEntries(entries);
}

// Step 1

Error ModuleRewriter::rewritePtx(DiagnosticEngine &diagnostics) {
  if (Error error = inspectEntries(module_.fatbin).moveInto(entries_))
    return located(std::move(error));
  replacements_.resize(entries_.size());
  // The toolkit's own device library is part of the link, but not of the user's program.
  if (module_.isLinkedUnit && llvm::any_of(entries_, std::mem_fn(&EntryInfo::isDeviceRuntime)))
    return Error::success();

  selectEntries();
  Expected<bool> wanted = definesWantedFunction();
  if (!wanted)
    return located(wanted.takeError());
  // A link follows its units, whatever their functions are called.
  if (!*wanted && !isDeviceLink())
    selected_.clear();

  for (size_t index : selected_)
    if (entries_[index].is(EntryKind::Ptx))
      if (Error error = rewriteEntry(index, diagnostics))
        return located(std::move(error));
  if (isDeviceLink())
    return Error::success();
  addRequestedCubins();
  findOutdatedEntries();
  warnOfWhatIsLeft(diagnostics);
  return Error::success();
}

void ModuleRewriter::selectEntries() {
  auto isWanted = [&](const EntryInfo &info) {
    return options_.architectures.empty() ||
           llvm::any_of(options_.architectures, [&](Architecture wanted) {
             return wanted == info.architecture ||
                    (!wanted.suffix && wanted.number == info.architecture.number);
           });
  };
  std::vector<bool> chosen(entries_.size());
  for (auto [index, info] : llvm::enumerate(entries_)) {
    if (!isWanted(info))
      continue;
    chosen[index] = true;
    if (info.source)
      chosen[*info.source] = true;
  }
  for (Architecture wanted : options_.architectures)
    if (std::optional<size_t> ptx = findJitSource(entries_, wanted))
      chosen[*ptx] = true;
  for (size_t index = 0; index < chosen.size(); ++index)
    if (chosen[index])
      selected_.push_back(index);
}

Expected<bool> ModuleRewriter::definesWantedFunction() const {
  if (options_.functions.empty())
    return true;
  bool found = false;
  auto consider = [&](StringRef name) { found = found || options_.functions.accepts(name); };
  for (size_t index : selected_) {
    const EntryInfo &info = entries_[index];
    if (info.is(EntryKind::Ptx)) {
      auto module = parsePtxEntry(*info.entry, entryName(index));
      if (!module)
        return module.takeError();
      for (const Function *function : (*module)->definedFunctions())
        consider(function->name());
    } else if (info.is(EntryKind::Cubin) && !info.source) {
      if (Error error = withCubin(*info.entry, [&](const Cubin &cubin) {
            for (const ElfSymbol &symbol : cubin.symbols())
              if (symbol.record.getType() == elf::STT_FUNC && symbol.section)
                consider(symbol.name);
            return Error::success();
          }))
        return error;
    }
    if (found)
      break;
  }
  return found;
}

Error ModuleRewriter::rewriteEntry(size_t index, DiagnosticEngine &diagnostics) {
  const FatbinEntry &entry = *entries_[index].entry;
  std::vector<std::string> ptxasOptions = storedPtxasOptions(entries_, index);
  llvm::raw_string_ostream output(passOutput_);
  llvm::raw_string_ostream log(passLog_);
  RewriteOptions options = options_.rewrite;
  options.output = &output;
  options.log = &log;

  options.world.isClosed |= isWholeProgram(ptxasOptions);
  options.prepareFor({options_.toolkit, {}, ptxasOptions});

  auto ptx = entry.contents(entryName(index));
  if (!ptx)
    return ptx.takeError();
  Expected<RewrittenPtx> result = ptxopt::rewritePtx(std::move(*ptx), options, diagnostics);
  if (!result || !result->changed)
    return result.takeError();
  const Module &module = *result->module;
  return entry.withPtx(printModule(module), module.version.major, module.version.minor)
      .moveInto(replacements_[index]);
}

void ModuleRewriter::flushPassOutput() {
  if (options_.rewrite.output)
    *options_.rewrite.output << std::exchange(passOutput_, {});
  if (options_.rewrite.log)
    *options_.rewrite.log << std::exchange(passLog_, {});
}

void ModuleRewriter::addRequestedCubins() {
  // A device link keeps its architectures.
  if (module_.isLinkedUnit)
    return;
  for (Architecture wanted : options_.architectures) {
    std::optional<size_t> ptx = findJitSource(entries_, wanted);
    if (!ptx || !replacements_[*ptx])
      continue;
    selected_.push_back(entries_.size());
    entries_.push_back({.entry = nullptr, .architecture = wanted, .source = ptx});
    replacements_.emplace_back();
  }
}

void ModuleRewriter::findOutdatedEntries() {
  bool exposes = options_.rewrite.pipeline.needs().realAddresses;
  // With no PTX there is no telling whether the passes would change anything.
  bool hasPtx = hasAny(selected_, EntryKind::Ptx);
  for (size_t index : selected_) {
    const EntryInfo &info = entries_[index];
    if (info.source) {
      if (replacements_[*info.source] || (exposes && info.hasUnexposedTable))
        outdated_.push_back(index);
    } else if (info.is(EntryKind::Cubin) || info.is(EntryKind::LtoIr)) {
      if (changed() || (!hasPtx && (info.hasFunctions || info.is(EntryKind::LtoIr))))
        stale_.push_back(index);
    }
  }
}

void ModuleRewriter::warnOfWhatIsLeft(DiagnosticEngine &diagnostics) const {
  if (!changed())
    return;
  auto warn = [&](const Twine &message) {
    diagnostics.warn({fileName_.str()}, module_.name() + " " + message);
  };
  std::vector<size_t> notChosen;
  for (auto [index, info] : llvm::enumerate(entries_)) {
    if (!info.is(EntryKind::Ptx) && !info.is(EntryKind::Cubin) && !info.is(EntryKind::LtoIr))
      warn("keeps an entry that ptxopt does not know: " + spelling(info.entry->kind()) + " for " +
           info.architecture.name());
    else if (!llvm::is_contained(selected_, index))
      notChosen.push_back(index);
  }
  if (!notChosen.empty())
    diagnostics.report({Severity::Note,
                        {fileName_.str()},
                        module_.name() + ": -arch leaves the old code in " + describe(notChosen)});
  if (options_.rewrite.pipeline.needs().realAddresses && !hasAny(selected_, EntryKind::Cubin) &&
      stale_.empty())
    warn("has only PTX, and the driver's compiler gives a kernel no address; -arch adds a cubin");
}

// Step 2

void ModuleRewriter::invalidateLink(bool canRelink) {
  for (size_t index : selected_)
    (canRelink && entries_[index].is(EntryKind::Cubin) ? outdated_ : stale_).push_back(index);
}

std::string ModuleRewriter::describe(ArrayRef<size_t> indices) const {
  std::vector<std::string> parts;
  for (auto [kind, noun] :
       {std::pair(EntryKind::Cubin, "the cubin for "), std::pair(EntryKind::Ptx, "the PTX for "),
        std::pair(EntryKind::LtoIr, "the LTO IR for ")}) {
    std::vector<std::string> architectures;
    for (size_t index : indices)
      if (entries_[index].is(kind))
        architectures.push_back(entries_[index].architecture.name());
    if (!architectures.empty())
      parts.push_back(noun + llvm::join(architectures, ", "));
  }
  return llvm::join(parts, " and ");
}

Error ModuleRewriter::handleStaleEntries(DiagnosticEngine &diagnostics) {
  const Pipeline &pipeline = options_.rewrite.pipeline;
  if (stale_.empty() || pipeline.empty())
    return Error::success();
  StalePolicy policy = options_.stale;
  // Nothing else could be meant.
  if (policy == StalePolicy::Error && module_.isBareCubin && pipeline.steps().size() == 1 &&
      pipeline.needs().realAddresses)
    policy = StalePolicy::Retype;

  Location location{fileName_.str()};
  std::string prefix = module_.name() + ": ";
  if (!pipeline.mayChangeModule()) {
    diagnostics.warn(location, prefix + "the passes cannot read " + describe(stale_));
    return Error::success();
  }
  switch (policy) {
  case StalePolicy::Error:
    return makeError(location,
                     prefix + "cannot rebuild " + describe(stale_) + ": " + whyEntriesAreStale());
  case StalePolicy::Keep:
    diagnostics.warn(location, prefix + "kept the old code in " + describe(stale_));
    break;
  case StalePolicy::Drop:
    for (size_t index : stale_)
      replacements_[index] = "";
    diagnostics.warn(location, prefix + "dropped " + describe(stale_) +
                                   (stale_.size() == entries_.size() ? "; no code is left" : ""));
    break;
  case StalePolicy::Retype:
    for (size_t index : stale_)
      if (entries_[index].is(EntryKind::Cubin))
        if (Error error = retype(index))
          return located(std::move(error));
    diagnostics.warn(location, prefix + "no pass ran on " + describe(stale_) +
                                   ", so there is no address table; kernel addresses that a cubin "
                                   "takes are now real");
    break;
  }
  return Error::success();
}

StringRef ModuleRewriter::whyEntriesAreStale() const {
  if (isDeviceLink())
    return "it is one of several device links; rewrite the -rdc objects and link them again";
  if (hasAny(stale_, EntryKind::Cubin))
    return "the PTX that it was built from is not in the file";
  return "passes run on PTX only";
}

Error ModuleRewriter::retype(size_t index) {
  const FatbinEntry &entry = *entries_[index].entry;
  return withCubin(entry, [&](const Cubin &cubin) -> Error {
    if (cubin.launchesFromDevice())
      return makeError("cannot retype the cubin for " + entry.architecture() +
                       ": it launches kernels from the device, which needs their descriptors");
    std::string bytes = cubin.retypeDescriptors([](const CubinRelocation &) { return true; });
    if (bytes == cubin.elf().bytes())
      return Error::success();
    return entry.withCubin(bytes).moveInto(replacements_[index]);
  });
}

// Step 3

Expected<std::unique_ptr<Module>> ModuleRewriter::parseCurrentPtx(size_t index) const {
  if (!replacements_[index])
    return parsePtxEntry(*entries_[index].entry, entryName(index));
  Expected<FatbinEntry> entry = FatbinEntry::parse(*replacements_[index], 0, "the new PTX");
  if (!entry)
    return entry.takeError();
  return parsePtxEntry(*entry, entryName(index));
}

Error ModuleRewriter::assembleCubin(size_t index, DiagnosticEngine &diagnostics) {
  const EntryInfo &info = entries_[index];
  AssembleOptions options{options_.toolkit, info.architecture,
                          storedPtxasOptions(entries_, *info.source), module_.isLinkedUnit};
  if (Error error = checkStoredOptions(options.ptxasOptions))
    return located(std::move(error));
  llvm::append_range(options.ptxasOptions, options_.ptxasOptions);

  // Parsing again costs little beside ptxas, and the IR of a whole library need not be held.
  auto module = parseCurrentPtx(*info.source);
  if (!module)
    return located(module.takeError());
  return storeCubin(index, assemble(**module, options, diagnostics), diagnostics);
}

Error ModuleRewriter::linkCubin(size_t index, ArrayRef<std::string> units,
                                DiagnosticEngine &diagnostics) {
  const EntryInfo &info = entries_[index];
  AssembleOptions options{options_.toolkit, info.architecture};
  if (info.entry->isDebug())
    options.ptxasOptions.emplace_back("-g");
  return storeCubin(index, linkUnits(units, entryName(index), options, diagnostics), diagnostics);
}

static Error compareCubins(const Cubin &before, StringRef afterBytes, const Location &location,
                           DiagnosticEngine &diagnostics) {
  Expected<Cubin> after = Cubin::parse(afterBytes);
  if (!after)
    return after.takeError();
  if (after->abiVersion() > before.abiVersion())
    diagnostics.warn(location, "this toolkit is newer than the one that built the file, so the new "
                               "cubin may need a newer driver; --cuda-path chooses another");

  // Host code registers every kernel by name, and would fail only when it launches a lost one.
  llvm::StringSet<> kernels;
  for (const ElfSymbol &symbol : after->symbols())
    if (isKernel(symbol) && symbol.section)
      kernels.insert(symbol.name);
  for (const ElfSymbol &symbol : before.symbols())
    if (isKernel(symbol) && symbol.section && !kernels.contains(symbol.name))
      return makeError("the rebuilt cubin for " + before.architecture() + " lacks kernel '" +
                       demangle(symbol.name) + "', so the old one was built from other code");
  return Error::success();
}

Error ModuleRewriter::storeCubin(size_t index, Expected<Assembled> assembled,
                                 DiagnosticEngine &diagnostics) {
  if (!assembled)
    return located(assembled.takeError());
  if (StringRef log = StringRef(assembled->log).trim(); !log.empty())
    diagnostics.report({Severity::Note, {entryName(index)}, log.str()});
  const EntryInfo &info = entries_[index];
  if (!info.entry)
    return located(
        FatbinEntry::createCubin(assembled->cubin, info.architecture.name(), Compression::None)
            .moveInto(replacements_[index]));
  if (Error error = withCubin(*info.entry, [&](const Cubin &before) {
        return compareCubins(before, assembled->cubin, {entryName(index)}, diagnostics);
      }))
    return located(std::move(error));
  return located(info.entry->withCubin(assembled->cubin).moveInto(replacements_[index]));
}

} // namespace ptxopt
