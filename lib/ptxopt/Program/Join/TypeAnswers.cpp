#include "ptxopt/Program/Join/TypeAnswers.h"

#include "ptxopt/Analysis/TypeQueries.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Program/Join/ObjectLayout.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Transforms/Portable/TypeTables.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace ptxopt {
namespace {

/// A class of complete objects, as one side builds them.
struct Class {
  std::string name;
  /// Its `std::type_info`, if that is known.
  std::optional<HostSymbol> type = {};
  std::optional<ObjectLayout> layout = {};
  /// The index of each word of the vtable that an object may point to, and the offset of the part
  /// that does.
  std::vector<std::pair<size_t, int64_t>> points = {};
  /// One of these is the vtable.
  const HostSymbol *hostVtable = nullptr;
  Variable *deviceVtable = nullptr;
  /// Whether only the parts with a vtable pointer are known to lie where the layout has them.
  bool hasOtherData = false;
};

/// A symbol that no file defines gets an address of its own at start-up.
std::optional<HostSymbol> identityOf(const ProgramTypes &types, const DeviceType &type) {
  if (const HostSymbol *symbol = types.typeInfoOf(type))
    return *symbol;
  if (types.mayBeUnmatched(type))
    return std::nullopt;
  return HostSymbol{"__ptxopt_type_" + type.key.substr(1) + (type.isLocal ? type.record->id : "")};
}

Class hostClass(const ProgramTypes &types, const ProgramTypes::Vtable &vtable) {
  const HostTypes::Vtable &table = *vtable.table;
  std::string name = shortName(table.symbol.name);
  Class result{name.substr(StringRef(name).starts_with("vtable for ") ? 11 : 0), table.type};
  result.hostVtable = &table.symbol;
  std::map<int64_t, size_t> points;
  for (size_t point : table.points) {
    result.points.emplace_back(point, -table.numbers[point - 2]);
    points[-table.numbers[point - 2]] = point;
  }
  result.layout = ObjectLayout::of(
      table.type,
      [&](const HostSymbol &type) { return types.describe(type, vtable.record, vtable.file); },
      table.numbers, points);
  return result;
}

/// The device's vtables have no type information to show where their address points are. One that a
/// function follows is certain, but for the first, which may be any of several zeros.
std::optional<ObjectLayout> deviceLayout(const ProgramTypes &types, const HostSymbol &type,
                                         const UnitRecord *record, ArrayRef<Operand> words) {
  auto numbers = llvm::map_to_vector(
      words, [](const Operand &word) { return word.isLiteral() ? int64_t(word.bits()) : 0; });
  size_t firstSlot =
      llvm::find_if(words, [](auto &word) { return !word.isLiteral(); }) - words.begin();
  std::map<int64_t, size_t> points;
  for (size_t index = 2; index <= words.size(); ++index)
    if (words[index - 1] == Operand::integer(0) && numbers[index - 2] < 0 &&
        (index == words.size() || !words[index].isLiteral()))
      points[-numbers[index - 2]] = index;

  std::optional<ObjectLayout> layout;
  for (size_t first = firstSlot; first >= 2; --first) {
    if (numbers[first - 1] || numbers[first - 2])
      continue;
    points[0] = first;
    auto candidate = ObjectLayout::of(
        type, [&](const HostSymbol &each) { return types.describe(each, record, record->file); },
        numbers, points);
    if (!candidate || !llvm::all_of(llvm::make_first_range(points),
                                    [&](int64_t offset) { return candidate->hasPartAt(offset); }))
      continue;
    if (layout && layout != candidate)
      return std::nullopt;
    layout = std::move(candidate);
  }
  return layout;
}

Class deviceClass(const ProgramFacts &facts, const Variable &vtable, const DeviceType &type) {
  Class result{type.spelling, identityOf(facts.types, type)};
  std::vector<Operand> words = vtableWords(vtable);
  // No object points to the false ones among these.
  for (size_t index = 2; index <= words.size(); ++index)
    if (words[index - 1] == Operand::integer(0) && words[index - 2].isLiteral() &&
        int64_t(words[index - 2].bits()) <= 0)
      result.points.emplace_back(index, -int64_t(words[index - 2].bits()));
  if (result.type && !facts.host.mayHaveOtherSlots(vtable.name().split('$').first))
    result.layout = deviceLayout(facts.types, *result.type, type.record, words);
  result.hasOtherData = !type.record->host->types || type.record->host->types->hasOtherData;
  return result;
}

class Answerer {
public:
  Answerer(HostProgram &host, const ProgramTypes &types, std::vector<Class> classes)
      : host_(host), types_(types), classes_(std::move(classes)) {}

  std::vector<TypeRow> answer(TypeQuery query, ArrayRef<DeviceType> arguments) {
    const DeviceType &from = arguments.front();
    if (query == TypeQuery::StaticType)
      return {typeRow(identityOf(types_, from), from.spelling)};
    std::string subject = query == TypeQuery::DynamicType
                              ? "typeid on '" + from.spelling + "'"
                              : "the dynamic_cast from '" + from.spelling + "' to '" +
                                    arguments.back().spelling + "'";

    std::vector<TypeRow> rows;
    const HostSymbol *fromType = types_.typeInfoOf(from);
    for (const Class &each : classes_)
      for (auto [point, offset] : each.points) {
        if (each.layout ? !fromType || !each.layout->has({*fromType, offset}) : !mayRun(each))
          continue;
        TypeRow row = query == TypeQuery::DynamicType
                          ? typeRow(each.type, each.name)
                          : castRow(query, subject, each, fromType, offset, arguments.back());
        row.vtable = each.hostVtable
                         ? Operand::integer(host_.addressOf(*each.hostVtable, 8 * point))
                         : Operand(each.deviceVtable, 8 * point).withFlags(Operand::Generic);
        rows.push_back(std::move(row));
      }
    rows.push_back({.message = subject + " meets an object of no known class: it is garbage, or "
                                         "partly built, or comes from a shared library or from "
                                         "host code that was compiled with -fno-rtti"});
    return rows;
  }

private:
  /// The host has many classes with a library's class for a base, which no kernel meets.
  bool mayRun(const Class &each) const {
    return each.deviceVtable || llvm::any_of(host_.vtables, [&](const HostVtable &vtable) {
             return vtable.symbol == *each.hostVtable && host_.mayBeReadOnDevice(vtable);
           });
  }

  static TypeRow unmatched(StringRef name) {
    return {.message = ("the type '" + name +
                        "' cannot be matched with the host's; give it a name outside any function")
                           .str()};
  }

  TypeRow typeRow(const std::optional<HostSymbol> &type, StringRef name) {
    return type ? TypeRow{.answer = host_.addressOf(*type)} : unmatched(name);
  }

  TypeRow castRow(TypeQuery query, const std::string &subject, const Class &object,
                  const HostSymbol *from, int64_t offset, const DeviceType &to) const {
    if (to.spelling == "void")
      return {.answer = uint64_t(-offset)};
    std::optional<HostSymbol> target = identityOf(types_, to);
    if (!target)
      return unmatched(to.spelling);
    std::optional<int64_t> result =
        object.layout ? object.layout->cast({*from, offset}, *target) : std::nullopt;
    bool isSure = !result || !object.hasOtherData ||
                  llvm::is_contained(llvm::make_second_range(object.points), *result);
    if (!object.layout || !isSure)
      return {.message = subject + " meets a '" + object.name +
                         "', whose bases are not known; define that class outside any function and "
                         "in the same way for both sides, and compile without -fno-rtti"};
    if (result)
      return {.answer = uint64_t(*result - offset)};
    if (query == TypeQuery::PointerCast)
      return {.answer = failedCast};
    return {.message = subject + " fails on a reference to a '" + object.name +
                       "', and the device has no std::bad_cast; cast a pointer, and test it"};
  }

  HostProgram &host_;
  const ProgramTypes &types_;
  std::vector<Class> classes_;
};

std::vector<TypeRow> copyRows(HostProgram &host, const ProgramFacts &facts) {
  std::vector<TypeRow> rows;
  rows.reserve(facts.typeCopies.size() + 1);
  for (const auto &[copy, chosen] : facts.typeCopies)
    rows.push_back({Operand::integer(host.addressOf(copy)), host.addressOf(chosen)});
  if (!rows.empty())
    rows.emplace_back();
  return rows;
}

} // namespace

bool mayBeAskedAbout(const ProgramFacts &facts, ArrayRef<DeviceType> query, const Variable &vtable,
                     const DeviceType &type) {
  Class object = deviceClass(facts, vtable, type);
  const HostSymbol *from = facts.types.typeInfoOf(query.front());
  return !object.layout || (from && llvm::any_of(object.points, [&](auto point) {
                              return object.layout->has({*from, point.second});
                            }));
}

Error answerTypeQueries(Module &module, HostProgram &host, const ProgramFacts &facts,
                        function_ref<ArrayRef<DeviceType>(const Symbol &)> typesOf) {
  if (llvm::none_of(module.functions(),
                    [](Function *each) { return typeQueryOf(*each) || isTypeStop(*each); }))
    return Error::success();
  std::vector<Class> classes;
  for (Variable *vtable : module.variables())
    if (ArrayRef<DeviceType> types = typesOf(*vtable); !types.empty())
      classes.emplace_back(deviceClass(facts, *vtable, types.front())).deviceVtable = vtable;
  for (const ProgramTypes::Vtable &vtable : facts.types.vtables())
    classes.push_back(hostClass(facts.types, vtable));

  Answerer answerer(host, facts.types, std::move(classes));
  return insertTypeTables(module, [&](Function &query) {
    if (typeQueryOf(query) == TypeQuery::TypeCopies)
      return copyRows(host, facts);
    ArrayRef<DeviceType> types = typesOf(query);
    return types.empty()
               ? std::vector<TypeRow>{{.message = "the types of '" + shortName(query.name()) +
                                                  "' cannot be read; give them plainer names"}}
               : answerer.answer(*typeQueryOf(query), types);
  });
}

} // namespace ptxopt
