#include "ptxopt/Emulator/Engine/Reports.h"

#include "ptxopt/Emulator/Engine/Warp.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

namespace ptxopt::emulator {

static std::string describeFrame(const Function &function, const Instruction *instruction) {
  std::string text = "'" + demangle(function.name()) + "'";
  if (!instruction)
    return text;
  const Module &module = function.module();
  Location location = module.locate(*instruction);
  text += " at " + location.file + ":" + std::to_string(location.line);
  for (const DebugLoc *loc = instruction->loc(); loc && (loc = loc->inlinedAt);)
    for (const Item &item : module.items)
      if (item.kind == Item::Kind::File && item.file->index == loc->position.file)
        text += ", inlined at " + item.file->path() + ":" + std::to_string(loc->position.line);
  return text;
}

std::string describePlace(const Warp &warp, const Op &op, unsigned lane) {
  constexpr unsigned innermost = 8, outermost = 3;
  const Launch &launch = warp.block.grid.launch;
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "  in thread " << launch.block.at(warp.index * warpSize + lane).text() << " of block "
     << warp.block.coordinates.text() << " of kernel '";
  printEscaped(os, launch.kernel->name());
  os << "'\n";
  const Op *at = &op;
  bool hasLines = false;
  for (const Frame *frame = warp.frame; frame; at = frame->call, frame = frame->caller) {
    unsigned number = warp.frame->depth - frame->depth;
    hasLines |= at->source && at->source->loc();
    if (number < innermost || frame->depth < outermost) {
      os << "    #" << number << ' ';
      printEscaped(os, describeFrame(*frame->routine->function, at->source));
      os << '\n';
    } else if (number == innermost) {
      os << "    ...\n";
    }
  }
  if (!hasLines)
    os << "  These are lines of the PTX. Build with -lineinfo for those of the source.\n";
  return text;
}

void CallTrace::record(const Instruction &call, ArrayRef<Target> targets) {
  std::scoped_lock lock(mutex_);
  Counts *&counts = known_[&call];
  if (!counts) {
    const Function &caller = call.parent()->parent();
    Location location = caller.module().locate(call);
    counts = &calls_[{location.file, location.line, caller.name().str(), call.sourceOffset()}];
  }
  counts->warps += 1;
  counts->splits += targets.size() > 1;
  for (auto [routine, lanes] : targets) {
    std::string_view name = routine->function->name();
    auto found = counts->targets.find(name);
    if (found == counts->targets.end())
      found = counts->targets.emplace(name, 0).first;
    found->second += std::popcount(lanes);
    counts->threads += std::popcount(lanes);
  }
}

void CallTrace::forgetInstructions() {
  std::scoped_lock lock(mutex_);
  known_.clear();
}

std::vector<std::pair<StringRef, uint64_t>> CallTrace::Counts::mostCalledFirst() const {
  std::vector<std::pair<StringRef, uint64_t>> sorted(targets.begin(), targets.end());
  llvm::sort(sorted, [](const auto &a, const auto &b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  return sorted;
}

void CallTrace::print(raw_ostream &os) const {
  std::scoped_lock lock(mutex_);
  if (calls_.empty())
    os << "ptxopt: no indirect call ran\n";
  for (const auto &[place, counts] : calls_) {
    os << "ptxopt: ";
    printEscaped(os, "the indirect call at " + place.file + ":" + std::to_string(place.line) +
                         " in '" + demangle(place.function) + "'");
    os << " ran in " << counts.warps << " warps, and split " << counts.splits << " of them\n";
    for (auto [name, threads] : counts.mostCalledFirst()) {
      os << llvm::format("%12llu %5.1f%%  ", static_cast<unsigned long long>(threads),
                         100.0 * threads / counts.threads);
      printEscaped(os, demangle(name));
      os << '\n';
    }
  }
}

void CallTrace::printJson(raw_ostream &os) const {
  std::scoped_lock lock(mutex_);
  auto text = [](StringRef bytes) {
    return llvm::json::isUTF8(bytes) ? bytes.str() : llvm::json::fixUTF8(bytes);
  };
  llvm::json::OStream json(os, 2);
  auto names = [&](StringRef symbol) {
    json.attribute("function", text(demangle(symbol)));
    json.attribute("symbol", text(symbol));
  };
  auto writeCall = [&](const Place &place, const Counts &counts) {
    json.attribute("file", text(place.file));
    json.attribute("line", place.line);
    names(place.function);
    json.attribute("warps", counts.warps);
    json.attribute("splits", counts.splits);
    json.attributeArray("targets", [&] {
      for (const auto &target : counts.mostCalledFirst())
        json.object([&] {
          names(target.first);
          json.attribute("threads", target.second);
        });
    });
  };
  json.object([&] {
    json.attribute("version", 1);
    json.attributeArray("calls", [&] {
      for (const auto &call : calls_)
        json.object([&] { writeCall(call.first, call.second); });
    });
  });
  os << '\n';
}

} // namespace ptxopt::emulator
