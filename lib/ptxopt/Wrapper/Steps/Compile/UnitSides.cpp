#include "ptxopt/Wrapper/Steps/Compile/UnitSides.h"

#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Host/Hazards/Hazards.h"
#include "ptxopt/Host/Match/DeviceFunctions.h"
#include "ptxopt/Host/Match/HostFacts.h"
#include "ptxopt/Host/Match/LambdaHolders.h"
#include "ptxopt/Host/Match/RequestedSymbols.h"
#include "ptxopt/Host/Match/VtableLayouts.h"
#include "ptxopt/Host/Match/WantedFunctions.h"
#include "ptxopt/Host/Source/DeviceClasses.h"
#include "ptxopt/Host/Source/Instances.h"
#include "ptxopt/Host/Source/LaunchStubs.h"
#include "ptxopt/Host/Source/SlotProbes.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Folding.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Steps/Compile/RequestCompile.h"
#include "ptxopt/Wrapper/Steps/Compile/TypeOperatorCompile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

#include <deque>

namespace ptxopt {

UnitSides::UnitSides(const Session &session, const UnitFiles &unit, UnitRecord &record,
                     DiagnosticEngine &diagnostics)
    : session_(session), unit_(unit), record_(record), diagnostics_(diagnostics) {}

DeviceSurface UnitSides::FrontEndInput::surface() const {
  return {tokens, sourceOf(command), llvm::is_contained(command.arguments, "--relaxed_constexpr")};
}

Expected<UnitSides::FrontEndInput> UnitSides::readInputFor(StringRef output) const {
  Expected<Command> command = session_.stepThatWrites(output);
  if (!command)
    return command.takeError();
  auto text = readFrontEndInput(*command);
  if (!text)
    return text.takeError();
  SourceTokens tokens((*text)->getBuffer());
  return FrontEndInput{std::move(*command), std::move(*text), std::move(tokens)};
}

Error UnitSides::readSources() {
  if (Error error = readInputFor(unit_.source).moveInto(host_))
    return error;
  for (const std::string &ptx : unit_.ptx) {
    Expected<FrontEndInput> device = readInputFor(ptx);
    if (!device)
      return device.takeError();
    devices_.push_back(std::move(*device));
    if (unit_.isPortable)
      classesThatDiffer_.merge(findClassesThatDiffer(host_->tokens, devices_.back().tokens));
  }
  labels_.devices.resize(devices_.size());
  return Error::success();
}

Expected<bool> UnitSides::mayUsePointers() const {
  DeviceSurface surface = host_->surface();
  if (!surface.virtuals.empty() || mayTakeAddresses(host_->tokens, surface))
    return true;
  for (const std::string &ptx : record_.ptx) {
    auto module = readUnitPtx(record_, ptx);
    if (!module)
      return module.takeError();
    if (findPointerUses(**module).consumes())
      return true;
  }
  return false;
}

void UnitSides::warn(const Twine &message) {
  if (unit_.isPortable && warnings_.insert(message.str()).second)
    diagnostics_.warn({sourceOf(devices_.front().command).str()}, message);
}

/// The real compilation gets the labels too, since they may change how a compiler numbers
/// lambdas.
Error UnitSides::labelHostSource() {
  SmallVector<const SourceTokens *> tokens;
  for (const FrontEndInput &device : devices_)
    tokens.push_back(&device.tokens);
  DeviceSurface surface = host_->surface();
  labels_ =
      makeLabels(host_->tokens, tokens,
                 {.withCaptures = unit_.isPortable && (!surface.virtuals.empty() ||
                                                       mayTakeAddresses(host_->tokens, surface)),
                  .isForClang = !compilesForGcc(host_->command)});
  SlotProbes probes = probeSlots(host_->tokens, classesThatDiffer_);
  labels_.host.merge(probes.insertions);
  for (StringRef name : probes.unprobed)
    warn("the host makes a pointer to the overloaded virtual member '" + name +
         "', whose slot may differ on the device; on an object that the device built, it may call "
         "the wrong function; make the pointer on the device, or declare the same virtual "
         "functions on both sides");
  if (labels_.host.empty())
    return Error::success();
  std::string labelled = session_.fileFor(unit_.source, "labelled.cpp");
  Command cudafe = quietRerunOf(host_->command);
  setOptionValue(cudafe.arguments, "--gen_c_file_name", labelled);
  llvm::erase(cudafe.arguments, "--gen_module_id_file");
  auto result = compileEdited(session_, cudafe, host_->tokens.edited(labels_.host));
  if (!result)
    return result.takeError();
  if (!result->errors.empty()) {
    warn("lambdas and local classes cannot be matched with their device versions, and a call of "
         "one that the host names will stop its kernel: " +
         result->errors.front().text);
    return Error::success();
  }
  auto generated = readFile(labelled);
  if (!generated)
    return generated.takeError();
  return writeFile(unit_.source, labelWrapperTags((*generated)->getBuffer()));
}

Error UnitSides::makeRequests() {
  calls_.emplace(host_->tokens, sourceOf(host_->command));
  requests_.emplace(host_->tokens);
  for (StringRef ptx : record_.ptx) {
    if (!ptx.contains(".func"))
      continue;
    auto module = readUnitPtx(record_, ptx);
    if (!module)
      return module.takeError();
    requests_->addBuiltIn(**module, *calls_);
    requests_->addAddressTaken(**module);
  }
  if (requests_->empty())
    return Error::success();
  auto text = readFile(unit_.source);
  if (text)
    hostText_ = (*text)->getBuffer();
  return text.takeError();
}

Expected<std::optional<std::string>> UnitSides::compileWithRequests(Command compiler) {
  if (!requests_ || requests_->empty())
    return std::nullopt;
  llvm::append_range(compiler.arguments, readableHostOptions);
  return ptxopt::compileWithRequests(std::move(compiler), {unit_.source, hostText_}, *requests_,
                                     session_.fileFor(unit_.source, "requests.o"));
}

Error UnitSides::compileHostSide(const Command &compiler) {
  auto printed = compileWithRequests(compiler);
  if (!printed || !*printed)
    return printed ? runTool(compiler) : printed.takeError();
  llvm::errs() << **printed;
  return Error::success();
}

Error UnitSides::makeRequestsHarmless(StringRef object) const {
  if (!requests_ || requests_->empty() || !llvm::sys::fs::is_regular_file(object))
    return Error::success();
  llvm::StringSet<> stubs;
  for (const HostFunction &function : record_.host->functions)
    if (function.isStub)
      stubs.insert(function.symbol.name);
  return withObject(object, [&](const ElfFile &elf) {
    Expected<std::string> harmless = withHarmlessRequests(elf, stubs);
    return harmless ? writeFile(object, *harmless) : harmless.takeError();
  });
}

Error UnitSides::noteRequests(const ElfFile &object) {
  HostProgram &host = *record_.host;
  if (!requests_) {
    host.types.reset();
    return Error::success();
  }
  host.types->calls = calls_->called;
  if (requests_->empty() && requests_->calledVtables().empty())
    return Error::success();
  for (const FrontEndInput &device : devices_)
    host.types->hasOtherData |= !findClassesWithOtherData(host_->tokens, device.tokens).empty();
  auto requested = findRequestedSymbols(object);
  if (!requested)
    return requested.takeError();
  std::set<std::string> missing = requests_->calledVtables();
  for (HostVtable &vtable : host.vtables) {
    vtable.isRequested = requested->contains(vtable.symbol.name);
    missing.erase(sourceName(vtable.symbol.name));
  }
  for (const std::string &vtable : host.types->foreignVtables)
    missing.erase(sourceName(vtable));
  for (const std::string &vtable : missing)
    warn("the host has no " + vtable +
         ", and will crash if it calls such an object that a kernel built; define the class "
         "outside any function, or build one such object on the host");
  return Error::success();
}

Error UnitSides::compileProbe(StringRef object) {
  Command probe = unit_.compiler;

  setOptionValue(probe.arguments, "-o", object);

  probe.arguments.insert(probe.arguments.end(), {"-w", "-g0", "-fno-lto"});
  llvm::append_range(probe.arguments, readableHostOptions);
  // An optimizer would remove functions and vtables, but some code compiles only with one.
  Command unoptimized = probe;
  unoptimized.arguments.emplace_back("-O0");
  if (auto printed = compileWithRequests(unoptimized); !printed || *printed)
    return printed.takeError();
  unoptimized.capture = true;
  Expected<ProcessResult> first = runProcess(unoptimized);
  if (!first || first->signal || !first->status)
    return first ? failureOf(unoptimized, *first) : first.takeError();
  return runToolQuietly(compilerWithoutFolding(probe, devices_.front().command)).takeError();
}

Error UnitSides::probeWith(StringRef stubs, function_ref<Error(const ElfFile &)> read) {
  auto original = readFile(unit_.stub);
  if (!original)
    return original.takeError();
  std::string originalText = (*original)->getBuffer().str(),
              object = session_.fileFor(unit_.source, "probe.o");
  if (Error error = writeFile(unit_.stub, stubs))
    return error;
  Error failure = compileProbe(object);
  if (Error error = llvm::joinErrors(std::move(failure), writeFile(unit_.stub, originalText)))
    return error;

  return withObject(object, read);
}

Error UnitSides::probeHostSide() {
  // The stub file launches and registers kernels, and includes the fat binary.
  return probeWith("", [&](const ElfFile &object) { return readHostObject(object); });
}

Expected<std::vector<SourceHazard>> UnitSides::findHazards() {
  Hazards hazards;
  findHostPointers(host_->tokens, hazards);
  findSlicedCopies(host_->tokens, hazards);
  // nvcc takes the stubs from the last architecture.
  const FrontEndInput &device = devices_.back();
  auto lowered = readFile(optionValue(device.command.arguments, "--gen_device_file_name"));
  if (!lowered)
    return lowered.takeError();
  LoweredCode code((*lowered)->getBuffer());
  findHostCalls(code, hazards);
  if (!usersCodeDiffers(host_->tokens, device.tokens))
    return hazards;

  findLayoutsThatDiffer(host_->tokens, device.tokens, code, hazards);
  auto stubs = readFile(unit_.stub);
  if (!stubs)
    return stubs.takeError();
  if (Error error = probeWith(withoutFatbin((*stubs)->getBuffer()), [&](const ElfFile &object) {
        return findHostKernels(object, host_->tokens, device.tokens, hazards);
      }))
    return error;
  return hazards;
}

Error UnitSides::readHostObject(const ElfFile &object) {
  // One target too many is harmless to portable-calls, but would make a report false.
  llvm::StringSet<> deviceVariables;
  if (!unit_.isPortable && !record_.ptx.empty()) {
    auto module = readUnitPtx(record_, record_.ptx.front());
    if (!module)
      return module.takeError();
    for (const Variable *variable : (*module)->variables())
      deviceVariables.insert(variable->name());
  }
  if (Error error = readUnitFacts(object, record_.id, deviceVariables).moveInto(record_.host))
    return error;
  if (unit_.isPortable &&
      (record_.host->hasRelativeVtables ||
       llvm::is_contained(unit_.compiler.arguments, "-fexperimental-relative-c++-abi-vtables")))
    return makeError({sourceOf(devices_.front().command).str()},
                     "portable-calls cannot read relative vtables; build without "
                     "-fexperimental-relative-c++-abi-vtables");
  unmarkFalseStubs(*record_.host, host_->tokens);
  if (Error error = noteRequests(object))
    return error;
  if (!unit_.isPortable)
    markDeclaredForDevice(*record_.host, devices_.front().surface());
  auto symbols = object.symbols();
  if (!symbols)
    return symbols.takeError();
  for (const ElfSymbol &symbol : *symbols)
    if (symbol.record.getBinding() == elf::STB_WEAK && symbol.record.getType() == elf::STT_FUNC)
      offered_.push_back(plainName(symbol.name));
  return readKeys(object).moveInto(hostKeys_);
}

Error UnitSides::completeDeviceSide(bool keepsAllClasses) {
  for (size_t index = 0; index < devices_.size(); ++index)
    if (Error error = compileDeviceSide(index, keepsAllClasses))
      return error;
  for (HostFunction &function : record_.host->functions)
    if (auto safe = safeMembers_.find(function.symbol);
        safe != safeMembers_.end() && safe->second == devices_.size())
      function.key = hostKeys_->ofAnyLayout(function.symbol.name);
  warnOfSlots();
  if (unit_.isPortable)
    noteSharedTemplates();
  return Error::success();
}

void UnitSides::noteSharedTemplates() {
  record_.sharedTemplates = findSharedTemplates(host_->tokens, sourceOf(host_->command));
  if (record_.sharedTemplates.empty())
    return;
  record_.sourceOptions = session_.settings().sourceOptions;
  for (const FrontEndInput &device : devices_)
    record_.sourceDigest += llvm::xxh3_64bits(device.tokens.spell(0, device.tokens.size()));
}

Error UnitSides::compileDeviceSide(size_t index, bool keepsAllClasses) {
  const FrontEndInput &device = devices_[index];
  auto stock = readUnitPtx(record_, record_.ptx[index]);
  if (!stock)
    return stock.takeError();
  DeviceSurface surface = device.surface();
  for (const std::string &name : offered_)
    if (surface.hidden.contains(name) && surface.functions.contains(name))
      ++surface.exported[name];
  // Only the link looks for the functions that other files name.
  if (!unit_.isPortable) {
    surface.exported.clear();
    surface.exportsUnmarked = false;
  }
  WantedFunctions wanted = findWantedFunctions(*record_.host, surface, **stock);
  bool needsVirtuals =
      !surface.virtuals.empty() && (keepsAllClasses || hasClassOnlyOnHost(*record_.host, **stock));
  const char *instances = std::getenv(instancesVariable);
  if (!wanted.isAnyMissing && !needsVirtuals && !instances) {
    record_.keptPtx.push_back(record_.ptx[index]);
    return Error::success();
  }

  SourceEditor editor(device.tokens, labels_.devices[index], classesThatDiffer_);
  Expected<Additions> additions = replaceTypeOperators(session_, device.command, device.tokens);
  if (!additions)
    return additions.takeError();
  editor.addAlways(std::move(*additions));
  if (!keepsAllClasses)
    editor.emptyKernels();
  for (const std::string &symbol : wanted.mathFunctions)
    editor.addMathFunction(symbol);
  if (instances)
    editor.addInstantiations(keepWhatIsDeclared(instances, device.text->getBuffer()));
  editor.markOnlySystemTemplates(std::move(wanted.names));
  Expected<KeptPtx> kept = compileKeptCopy(session_, device.command, editor, unit_.isPortable,
                                           wanted.isAnyUnmarked || !classesThatDiffer_.empty());
  if (!kept)
    return kept.takeError();
  if (!kept->problem.empty())
    warn("some device functions that only host code names cannot be kept, and a call of one will "
         "stop its kernel: " +
         kept->problem);
  record_.keptPtx.push_back(kept->text);
  if (Error error = findSafeMembers(index))
    return error;
  if (!unit_.isPortable || (kept->givenUp.empty() && classesThatDiffer_.empty()))
    return Error::success();
  return noteLayouts(index, *kept);
}

Error UnitSides::findSafeMembers(size_t index) {
  std::vector<HostFunction> members;
  for (const HostFunction &function : record_.host->functions)
    if (function.key.empty())
      if (std::string key = hostKeys_->ofAnyLayout(function.symbol.name); !key.empty())
        members.push_back({function.symbol, key});
  if (members.empty())
    return Error::success();

  auto module = readUnitPtx(record_, record_.keptPtx[index]);
  if (!module)
    return module.takeError();
  auto lowered = readFile(keptLoweredFile(session_, unit_.ptx[index]));
  if (!lowered)
    return lowered.takeError();
  LoweredCode code((*lowered)->getBuffer());
  DeviceFunctions functions(**module);
  bool isPadded = padsLambdas(code);
  for (const HostFunction &member : members)
    if (Function *device = functions.find(member, /*isOwnUnit=*/true))
      safeMembers_[member.symbol] += isPadded || !mayUseLambdaHolder(code, device->name());
  return Error::success();
}

Error UnitSides::noteLayouts(size_t index, const KeptPtx &kept) {
  const FrontEndInput &device = devices_[index];
  auto module = readPtx(llvm::MemoryBuffer::getMemBufferCopy(kept.text, unit_.ptx[index]));
  if (!module)
    return module.takeError();
  DeviceFunctions functions(**module);
  HostProgram &host = *record_.host;
  for (HostFunction &function : host.functions) {
    function.device = functions.find(function, /*isOwnUnit=*/true);
    auto reason = kept.givenUp.find(plainName(function.symbol.name));
    if (!function.device && reason != kept.givenUp.end())
      warn("'" + sourceName(function.symbol.name) +
           "' does not compile on its own for this GPU, so a call through the host's pointer "
           "will stop its kernel: " +
           reason->second);
  }
  if (!classesThatDiffer_.empty()) {
    host.classesThatDiffer.assign(classesThatDiffer_.begin(), classesThatDiffer_.end());
    addDeviceVtables(host, *hostKeys_, **module, functions.keys(), record_.id);
    llvm::append_range(host.hostMembers, findVirtualMemberPointers(host_->tokens, Side::Host));
    llvm::append_range(host.deviceMembers, findVirtualMemberPointers(device.tokens, Side::Device));
  }
  for (const HostVtable &vtable : host.vtables)
    if (host.mayBeReadOnDevice(vtable))
      readOnDevice_.insert(vtable.symbol);
  for (HostFunction &function : host.functions)
    function.device = nullptr;
  return Error::success();
}

void UnitSides::warnOfSlots() {
  HostProgram adopted = *record_.host;
  for (const HostSymbol &vtable : adoptDeviceLayouts(adopted))
    if (readOnDevice_.contains(vtable))
      warn("the " + sourceName(vtable.name) +
           " may have other slots on the device, which cannot be found out; a virtual call on "
           "such "
           "an object from the host will stop its kernel");
  for (const HostVtable &vtable : adopted.vtables)
    for (const auto &slots : vtable.memberSlots)
      if (llvm::any_of(slots, std::mem_fn(&HostVtable::MemberSlot::isAmbiguous)))
        warn("the " + sourceName(vtable.symbol.name) +
             " has other slots on the device, and both sides make pointers to its virtual "
             "members that cannot be told apart; make them on one side");
}

} // namespace ptxopt
