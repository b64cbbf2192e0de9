// `cudaMemcpy(copy, shape, sizeof(Shape), ...)` copies the vtable pointer of a derived class, and
// leaves the data that its functions read behind.

#include "ptxopt/Host/Hazards/Declarations.h"
#include "ptxopt/Host/Hazards/Hazards.h"
#include "ptxopt/Host/Source/DeviceClasses.h"

namespace ptxopt {
namespace {

class SliceFinder {
public:
  explicit SliceFinder(const SourceTokens &tokens)
      : tokens_(tokens), classes_(findDeviceClasses(tokens)) {}

  void checkCopy(size_t call, Hazards &hazards) const {
    std::vector<TokenRange> arguments = splitList(tokens_, call + 1);
    if (arguments.size() < 3)
      return;
    const ClassDefinition *base = classMeasuredBy(arguments[2]);
    if (!base)
      return;
    const ClassDefinition *actual = classPointedToBy(arguments[1]);
    if (!actual && isAbstract(*base))
      for (const ClassDefinition &each : llvm::reverse(classes_))
        actual = isLarger(each, *base) ? &each : actual;
    if (actual && isLarger(*actual, *base))
      hazards.push_back({SourceHazard::Kind::SlicedCopy, locate(tokens_[call]),
                         ("this copies only the size of '" + base->name +
                          "', which cuts off the members of a '" + actual->name + "'")
                             .str(),
                         noteAt(tokens_[actual->start], "'" + actual->name + "' is defined here")});
  }

private:
  /// Null if several have the name.
  const ClassDefinition *classAt(size_t word) const {
    auto isNamed = [&](const ClassDefinition &each) { return each.name == tokens_.at(word); };
    return llvm::count_if(classes_, isNamed) == 1 ? &*llvm::find_if(classes_, isNamed) : nullptr;
  }

  /// For `sizeof(Class)` and `sizeof *pointer`.
  const ClassDefinition *classMeasuredBy(TokenRange size) const {
    if (tokens_.at(size.first) != "sizeof")
      return nullptr;
    auto [start, end] = stripCasts(tokens_, {size.first + 1, size.second});
    if (end - start != 2 || tokens_.at(start) != "*")
      return end - start == 1 ? classAt(start) : nullptr;
    std::optional<Declaration> pointer = findDeclaration(tokens_, start + 1);
    return pointer && pointer->form == Declaration::Pointer ? classAt(pointer->type) : nullptr;
  }

  /// For `&object`, `new Class`, and a pointer that starts as one of them.
  const ClassDefinition *classPointedToBy(TokenRange pointer) const {
    auto [start, end] = stripCasts(tokens_, pointer);
    if (start < end && tokens_.at(start) == "new")
      return classAt(start + 1);
    bool takesAddress = tokens_.at(start) == "&";
    std::optional<Declaration> variable =
        end == start + 1 + takesAddress ? findDeclaration(tokens_, end - 1) : std::nullopt;
    if (!variable)
      return nullptr;
    if (takesAddress)
      return variable->form == Declaration::Object ? classAt(variable->type) : nullptr;
    return classPointedToBy(variable->initializer);
  }

  bool isAbstract(const ClassDefinition &definition) const {
    bool isPure = false;
    forEachMember(tokens_, definition, [&](size_t start, size_t end) {
      isPure |= tokens_.isSpelt(end - 2, {"=", "0"}) && tokens_.holdsWord(start, end, {"virtual"});
    });
    return isPure;
  }

  /// Whether `derived` derives from `base`, and adds data on the way.
  bool isLarger(const ClassDefinition &derived, const ClassDefinition &base,
                bool addsData = false) const {
    addsData |= !findDataMembers(tokens_, derived).empty();
    for (size_t index = derived.bases; index < derived.body; ++index)
      if (const ClassDefinition *parent = classAt(index);
          parent && parent < &derived &&
          (parent == &base ? addsData : isLarger(*parent, base, addsData)))
        return true;
    return false;
  }

  const SourceTokens &tokens_;
  std::vector<ClassDefinition> classes_;
};

} // namespace

void findSlicedCopies(const SourceTokens &host, Hazards &hazards) {
  SliceFinder finder(host);
  for (size_t index = 0; index < host.size(); ++index)
    if (llvm::is_contained({"cudaMemcpy", "cudaMemcpyAsync", "cudaMemcpyToSymbol"},
                           host.at(index)) &&
        host.at(index + 1) == "(")
      finder.checkCopy(index, hazards);
}

} // namespace ptxopt
