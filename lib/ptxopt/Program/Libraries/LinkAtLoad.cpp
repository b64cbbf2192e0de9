#include "ptxopt/Program/Libraries/LinkAtLoad.h"

#include "ptxopt/Host/Emit/Patching.h"
#include "ptxopt/Program/Libraries/LoadedFiles.h"

namespace ptxopt {

/// PTX for sm_90a, say, can be assembled only under that name.
static Architecture chooseArchitecture(unsigned gpu, ArrayRef<UnitRecord> units) {
  Architecture plain{gpu}, specific{gpu, 'a'};
  bool needsSpecific = llvm::any_of(units, [&](const UnitRecord &unit) {
    return !unit.sourceFor(plain.name()) && unit.sourceFor(specific.name());
  });
  return needsSpecific ? specific : plain;
}

static LinkAnswer::Value translate(const HostValue &value, const LoadedFiles &files,
                                   const LinkedCode &code, size_t ownFile) {
  using enum LinkAnswer::Value::Kind;
  const HostSymbol &symbol = value.symbol;
  if (value.kind == HostValue::Kind::RangeBegin || value.kind == HostValue::Kind::RangeSize)
    return {.kind = value.kind == HostValue::Kind::RangeBegin ? RangeBegin : RangeSize,
            .index = size_t(value.number)};
  if (value.kind == HostValue::Kind::Unique && value.number < FunctionValues::firstNumberAtLoad)
    return {.kind = Unique, .file = symbol.file, .addend = value.number};
  if (value.kind == HostValue::Kind::Unique)
    return {.kind = Reserved, .file = ownFile, .name = std::to_string(value.number), .size = 8};

  auto known = files.sources.find(symbol);
  LinkAnswer::Value source = known == files.sources.end()
                                 ? LinkAnswer::Value{.kind = Reserved, .file = symbol.file}
                                 : known->second;
  source.addend = value.number;
  if (source.kind == Symbol) {
    source.kind = value.kind == HostValue::Kind::Contents ? Contents : Symbol;
    return source;
  }
  // A vtable that a module lacks has one address, whichever unit's kernels store it.
  source.name = symbol.isPlace() ? symbol.name : symbol.unit + symbol.name;
  auto vtable = code.vtableSizes.find(symbol);
  source.size = (vtable == code.vtableSizes.end() ? value.number : vtable->second) + 8;
  if (source.kind == Variable && vtable != code.vtableSizes.end())
    source.kind = Vtable;
  return source;
}

Expected<LinkAnswer> linkAtLoad(const LinkRequest &request, raw_ostream &log,
                                DiagnosticEngine &diagnostics) {
  Expected<LoadedFiles> files = LoadedFiles::read(request);
  if (!files)
    return files.takeError();
  LinkAnswer answer;
  Architecture gpu = chooseArchitecture(request.gpu, files->units);
  for (const UnitRecord &unit : files->units)
    if (!unit.images.empty() && !unit.sourceFor(gpu.name()))
      answer.filesWithoutPtx.insert(unit.file);
  if (llvm::any_of(Unit::collect(files->units)[files->linkedUnit].records,
                   [&](size_t record) { return !files->units[record].sourceFor(gpu.name()); })) {
    answer.filesWithoutPtx.insert(request.file);
    return answer;
  }

  auto plan =
      JoinPlan::create(files->units, std::move(files->facts),
                       {files->loadedUnits, files->linkedUnit, gpu}, files->flags, diagnostics);
  if (!plan)
    return plan.takeError();
  Expected<LinkedCode> code = buildLinkedCode(**plan, {}, log, diagnostics);
  if (!code)
    return code.takeError();
  if (code->modules.empty())
    return answer;

  answer.kernels = code->openUnits[files->linkedUnit].kernels;
  answer.fatbin = code->modules.front().fatbin;
  auto placeholders = findPlaceholders(answer.fatbin, code->placeholders);
  if (!placeholders)
    return placeholders.takeError();
  std::map<const HostValue *, size_t> indices;
  for (const auto &[offset, isText, value] : *placeholders) {
    auto [index, isNew] = indices.try_emplace(value, answer.values.size());
    if (isNew)
      answer.values.emplace_back(translate(*value, *files, *code, request.file))
          .isComparedByLowHalf =
          code->comparedByLowHalf.contains({value->kind, value->number, value->symbol});
    answer.patches.push_back({offset, isText, index->second});
  }
  return answer;
}

} // namespace ptxopt
