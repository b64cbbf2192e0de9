#include "ptxopt/Driver/ModuleRewriter.h"

#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Driver/DeviceLink.h"
#include "ptxopt/Driver/Measure.h"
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
          module_.fatbin.entries()[index].architecture() + ")")
      .str();
}

Error ModuleRewriter::located(Error error) const {
  return llvm::handleErrors(std::move(error), [&](std::unique_ptr<DiagnosticError> failure) {
    if (!failure->diagnostic().location.file.empty())
      return Error(std::move(failure));
    return makeError({fileName_.str()}, module_.name() + ": " + failure->diagnostic().message);
  });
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
  for (auto [entry, replacement] : llvm::zip(module_.fatbin.entries(), replacements_))
    entries.push_back(replacement ? *replacement : entry.bytes());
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
  if (!isDeviceLink())
    findOutdatedEntries(diagnostics);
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
  options.world.isRelocatable = isRelocatable(ptxasOptions);
  options.world.isClosed |= isWholeProgram(ptxasOptions);
  options.measurer = measureWith({options_.toolkit, {}, ptxasOptions});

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

void ModuleRewriter::findOutdatedEntries(DiagnosticEngine &diagnostics) {
  const Pipeline &pipeline = options_.rewrite.pipeline;
  bool exposes = pipeline.contains(exposePassName);
  auto selects = [&](EntryKind kind) {
    return llvm::any_of(selected_, [&](size_t index) { return entries_[index].is(kind); });
  };
  auto warn = [&](const Twine &message) {
    diagnostics.warn({fileName_.str()}, module_.name() + " " + message);
  };

  // With no PTX there is no telling whether the passes would change anything.
  bool hasPtx = selects(EntryKind::Ptx);
  for (size_t index : selected_) {
    const EntryInfo &info = entries_[index];
    if (info.source) {
      if (replacements_[*info.source] || (exposes && info.hasUnexposedTable))
        outdated_.push_back(index);
    } else if (info.is(EntryKind::Cubin) || info.is(EntryKind::LtoIr)) {
      if (changed() || (!hasPtx && (info.hasFunctions || info.is(EntryKind::LtoIr))))
        stale_.push_back(index);
    } else if (!info.is(EntryKind::Ptx) && changed()) {
      warn("keeps an entry that ptxopt does not know: " + spelling(info.entry->kind()) + " for " +
           info.entry->architecture());
    }
  }

  if (!pipeline.mayChangeModule()) {
    if (!pipeline.empty() && !stale_.empty())
      warn("has no PTX for the passes to read");
    stale_.clear();
  }
  if (exposes && changed() && !selects(EntryKind::Cubin))
    warn("has only PTX, and the driver's compiler gives a kernel no address");
}

// Step 2

void ModuleRewriter::invalidateLink(bool canRelink) {
  for (size_t index : selected_)
    (canRelink && entries_[index].is(EntryKind::Cubin) ? outdated_ : stale_).push_back(index);
}

std::string ModuleRewriter::describeStaleEntries() const {
  std::vector<std::string> parts;
  for (auto [kind, noun] : {std::pair(EntryKind::Cubin, "the cubin for "),
                            std::pair(EntryKind::LtoIr, "the LTO IR for ")}) {
    std::vector<std::string> architectures;
    for (size_t index : stale_)
      if (entries_[index].is(kind))
        architectures.push_back(entries_[index].entry->architecture());
    if (!architectures.empty())
      parts.push_back(noun + llvm::join(architectures, ", "));
  }
  return llvm::join(parts, " and ");
}

Error ModuleRewriter::handleStaleEntries(DiagnosticEngine &diagnostics) {
  if (stale_.empty())
    return Error::success();
  const Pipeline &pipeline = options_.rewrite.pipeline;
  StalePolicy policy = options_.stale;
  // Nothing else could be meant.
  if (policy == StalePolicy::Error && module_.isBareCubin && pipeline.steps().size() == 1 &&
      pipeline.contains(exposePassName))
    policy = StalePolicy::Retype;

  Location location{fileName_.str()};
  std::string prefix = module_.name() + ": ";
  switch (policy) {
  case StalePolicy::Error:
    return makeError(location, prefix + "cannot rebuild " + describeStaleEntries() + ": " +
                                   whyEntriesAreStale());
  case StalePolicy::Keep:
    diagnostics.warn(location, prefix + "kept the old code in " + describeStaleEntries());
    break;
  case StalePolicy::Drop:
    for (size_t index : stale_)
      replacements_[index] = "";
    diagnostics.warn(location, prefix + "dropped " + describeStaleEntries() +
                                   (stale_.size() == entries_.size() ? "; no code is left" : ""));
    break;
  case StalePolicy::Retype:
    for (size_t index : stale_)
      if (entries_[index].is(EntryKind::Cubin))
        if (Error error = retype(index))
          return located(std::move(error));
    diagnostics.warn(location, prefix + "no pass ran on " + describeStaleEntries() +
                                   ", so there is no address table; kernel addresses that a cubin "
                                   "takes are now real");
    break;
  }
  return Error::success();
}

StringRef ModuleRewriter::whyEntriesAreStale() const {
  if (isDeviceLink())
    return "it is one of several device links; rewrite the -rdc objects and link them again";
  if (llvm::any_of(stale_, [&](size_t index) { return entries_[index].is(EntryKind::Cubin); }))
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

/// Host code registers every kernel by name, and would fail only when it launches a lost one.
static Error checkKernelsRemain(const Cubin &before, StringRef afterBytes) {
  Expected<Cubin> after = Cubin::parse(afterBytes);
  if (!after)
    return after.takeError();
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
  const FatbinEntry &entry = *entries_[index].entry;
  if (Error error = withCubin(
          entry, [&](const Cubin &before) { return checkKernelsRemain(before, assembled->cubin); }))
    return located(std::move(error));
  return located(entry.withCubin(assembled->cubin).moveInto(replacements_[index]));
}

} // namespace ptxopt
