// Merges the line information of modules.
//
// The rest of DWARF is dropped: `.debug_info` holds file numbers and offsets as
// plain bytes, which would be wrong in the linked module.

#include "ptxopt/Linker/LinkSteps.h"

#include <map>

namespace ptxopt::link {
namespace {

bool describesSymbols(const Item &item) {
  return (item.kind == Item::Kind::Section && item.section->name != debugStringSection) ||
         (item.kind == Item::Kind::Directive &&
          (item.directive->name.starts_with("@@") ||
           item.directive->name.starts_with(".nv_intermediate_source_section")));
}

/// Its file number is text, and so cannot follow the file.
bool isPlaceInIr(const Instruction &statement) {
  return statement.marker() == Marker::Verbatim &&
         statement.operand(0).text().starts_with(".loc_intermediate");
}

bool isDebugInfo(const Item &item) {
  return item.kind == Item::Kind::File || item.kind == Item::Kind::Section ||
         describesSymbols(item);
}

class DebugInfoMerger {
public:
  explicit DebugInfoMerger(Module &linked) : linked_(linked), strings_(linked.createDataList()) {}

  /// Returns whether the input had debug information other than lines.
  bool take(Module &input) {
    fileNumbers_.clear();
    locs_.clear();
    stringsStart_ = nullptr;
    bool dropped = false;
    llvm::erase_if(input.items, [&](const Item &item) {
      if (item.kind == Item::Kind::File)
        takeFile(*item.file);
      else if (item.kind == Item::Kind::Section && item.section->name == debugStringSection)
        takeStrings(*item.section->data);
      else if (describesSymbols(item))
        dropped = true;
      else
        return false;
      return true;
    });

    for (Function *function : input.definedFunctions())
      for (BasicBlock &block : *function)
        for (Instruction &statement : llvm::make_early_inc_range(block)) {
          statement.setOrigin(translate(statement.loc()), statement.sourceOffset());
          if (isPlaceInIr(statement))
            statement.erase();
        }
    return dropped;
  }

  std::vector<Item> finish() {
    if (labelCount_)
      items_.emplace_back(linked_.create<Section>(debugStringSection, &strings_));
    return std::move(items_);
  }

private:
  void takeFile(SourceFile &file) {
    auto [known, isNew] = numbersByPath_.try_emplace(file.quotedPath, fileCount_ + 1);
    fileNumbers_[file.index] = known->second;
    if (isNew) {
      file.index = ++fileCount_;
      items_.emplace_back(file);
    }
  }

  void define(Symbol &label) {
    label.setName(linked_.save("$L__ptxopt_string" + Twine(labelCount_++)));
    strings_.defineLabel(label);
  }

  void takeStrings(const DataList &data) {
    if (!stringsStart_)
      define(*(stringsStart_ = &linked_.create<SectionLabel>()));
    data.forEach([&](DataList::Entry entry, const Operand &value) {
      if (entry == DataList::Entry::Label)
        define(*value.symbol());
      else if (entry == DataList::Entry::Line)
        strings_.startLine(parseType(value.text()));
      else
        strings_.append(value);
    });
  }

  const DebugLoc *translate(const DebugLoc *loc) {
    SmallVector<const DebugLoc *, 8> chain;
    for (const DebugLoc *link = loc; link && !locs_.contains(link); link = link->inlinedAt)
      chain.push_back(link);
    for (const DebugLoc *link : llvm::reverse(chain)) {
      auto &copy = linked_.create<DebugLoc>(*link);
      // A number that no `.file` declares must not come to mean another input's file.
      auto [number, isUndeclared] = fileNumbers_.try_emplace(link->position.file, fileCount_ + 1);
      fileCount_ += isUndeclared;
      copy.position.file = number->second;
      copy.inlinedAt = locs_.lookup(link->inlinedAt);
      if (stringsStart_ && copy.functionName && copy.functionName->name() == debugStringSection)
        copy.functionName = stringsStart_;
      locs_[link] = &copy;
    }
    return locs_.lookup(loc);
  }

  Module &linked_;
  std::vector<Item> items_;
  llvm::DenseMap<StringRef, uint32_t> numbersByPath_;
  uint32_t fileCount_ = 0;
  DataList &strings_;
  unsigned labelCount_ = 0;

  // Of the present input.
  std::map<uint32_t, uint32_t> fileNumbers_;
  llvm::DenseMap<const DebugLoc *, const DebugLoc *> locs_;
  Symbol *stringsStart_ = nullptr;
};

} // namespace

std::vector<Item> mergeDebugInfo(ArrayRef<LinkInput> inputs, DiagnosticEngine &diagnostics) {
  DebugInfoMerger merger(*inputs.front().module);
  for (const LinkInput &input : inputs)
    if (merger.take(*input.module))
      diagnostics.warn({input.module->name().str()},
                       "linking keeps line information, but drops the debug information (-G) "
                       "on variables and types");
  return merger.finish();
}

bool hasDebugInfo(const Module &module) { return llvm::any_of(module.items, isDebugInfo); }

} // namespace ptxopt::link

namespace ptxopt {

void dropDebugSections(Module &module) {
  llvm::erase_if(module.items, link::describesSymbols);
  llvm::erase(module.targets, "debug");
}

void dropLineInformation(Module &module) {
  llvm::erase_if(module.items, link::isDebugInfo);
  for (Function *function : module.definedFunctions())
    for (BasicBlock &block : *function)
      for (Instruction &statement : llvm::make_early_inc_range(block)) {
        statement.setOrigin(nullptr, statement.sourceOffset());
        if (statement.marker() == Marker::Loc || link::isPlaceInIr(statement))
          statement.erase();
      }
}

} // namespace ptxopt
