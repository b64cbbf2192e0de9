// Pointers to the host's memory and to its own functions, on their way to a kernel.

#include "ptxopt/Host/Hazards/Declarations.h"
#include "ptxopt/Host/Hazards/Hazards.h"

namespace ptxopt {
namespace {

class HostPointerFinder {
public:
  HostPointerFinder(const SourceTokens &tokens, Hazards &hazards)
      : tokens_(tokens), hazards_(hazards) {
    for (size_t index = 0; index < tokens.size(); ++index)
      if (!tokens[index].isInSystemHeader) {
        hasOwnNew_ |= tokens.isSpelt(index, {"operator", "new"});
        registersMemory_ |= tokens.at(index).ends_with("HostRegister");
      }
    for (const Definition &function : findDeviceFunctions(tokens))
      deviceFunctions_.insert(function.name);
  }

  void run() {
    for (size_t index = 0; index < tokens_.size(); ++index)
      if (tokens_.isSpelt(index, {">", ">", ">", "("}) && isLaunch(index) && !isInDeviceCode(index))
        checkArguments(index + 3);
    if (!registersMemory_)
      for (const ClassDefinition &each : findClasses(tokens_))
        if (!tokens_[each.start].isInSystemHeader)
          checkMembers(each);
  }

private:
  struct Origin {
    std::string words;
    size_t place;
    bool isFromNew = false;
  };

  bool isLaunch(size_t end) const {
    for (size_t index = tokens_.statementStart(end); index < end; ++index)
      if (tokens_.isSpelt(index, {"<", "<", "<"}))
        return true;
    return false;
  }

  bool isInDeviceCode(size_t index) const {
    return anyScope(tokens_, tokens_[index].brace,
                    [&](size_t brace) { return isMarkedForDevice(tokens_, brace); });
  }

  void checkArguments(size_t bracket) {
    for (TokenRange argument : splitList(tokens_, bracket)) {
      auto [start, end] = stripCasts(tokens_, argument);
      if (start == end)
        continue;
      if (std::optional<Origin> origin = registersMemory_ ? std::nullopt : originOf({start, end}))
        hazards_.push_back({SourceHazard::Kind::HostMemory, locate(tokens_[start]),
                            "a kernel is given a pointer to host memory: " + origin->words,
                            noteAt(tokens_[origin->place], "the memory comes from here"),
                            origin->isFromNew});
      else if (tokens_.at(end - 1) == "}")
        checkArguments(tokens_[end - 1].partner);
      else if (end - start == (tokens_.at(start) == "&" ? 2 : 1))
        checkFunction(end - 1);
    }
  }

  void checkFunction(size_t name) {
    std::optional<Declaration> function = findDeclaration(tokens_, name);
    if (function && function->form == Declaration::Function &&
        !deviceFunctions_.contains(tokens_.at(name)) &&
        !isMarkedForDevice(tokens_, function->name) &&
        !tokens_.holdsWord(function->start, function->name, {"constexpr"}))
      hazards_.push_back({SourceHazard::Kind::HostTarget, locate(tokens_[name]),
                          ("a kernel is given a pointer to '" + tokens_.at(name) +
                           "', which has no __device__ version")
                              .str(),
                          noteAt(tokens_[function->name], "it is defined here")});
  }

  /// A `std::vector` with no allocator of its own, or a `std::string`.
  bool ownsHostMemory(const Declaration &variable) const {
    return !hasOwnNew_ && variable.form != Declaration::Pointer &&
           llvm::is_contained({"vector", "string"}, tokens_.at(variable.type)) &&
           tokens_.isSpelt(variable.type - 3, {"std", ":", ":"}) &&
           !tokens_.holdsWord(variable.type, variable.name, {","});
  }

  /// portable-calls copies these to the device.
  bool isTableOfFunctions(const Declaration &variable) const {
    if (!tokens_.holdsWord(variable.start, variable.name, {"const", "constexpr"}))
      return false;
    for (size_t index = variable.name + 1, end = tokens_.statementEnd(variable.name); index < end;
         ++index)
      if (deviceFunctions_.contains(tokens_.at(index)) && tokens_.at(index + 1) != "(")
        return true;
    return false;
  }

  /// Whether anything between its declaration and `use` may have changed the variable.
  bool mayHaveChanged(const Declaration &variable, size_t use) const {
    size_t scope = tokens_[variable.name].brace;
    if (scope != tokens_[use].brace && tokens_.at(scope) != "{")
      return true;
    for (size_t index = variable.name + 1; index < use; ++index)
      if (tokens_.at(index) == tokens_.at(variable.name) &&
          (tokens_.at(index - 1) == "&" || tokens_.at(index + 1) == "=" ||
           tokens_.isSpelt(index + 1, {".", "reset"})))
        return true;
    return false;
  }

  std::optional<Origin> originOf(TokenRange expression) const {
    auto [start, end] = stripCasts(tokens_, expression);
    bool isInStd = tokens_.isSpelt(start, {"std", ":", ":"});
    start += isInStd ? 3 : 0;
    if (start >= end)
      return std::nullopt;
    StringRef first = tokens_.at(start);
    bool isNew = (first == "new" && tokens_.at(start + 1) != "(") ||
                 (isInStd && (first == "make_shared" || first == "make_unique") &&
                  tokens_.isSpelt(tokens_[end - 1].partner - 1, {">", "("}));
    if ((isNew && !hasOwnNew_) ||
        ((first == "malloc" || first == "calloc") && tokens_.closing(start + 1) == end - 1))
      return Origin{("the result of '" + first + "'").str(), start, isNew};

    bool takesAddress = first == "&";
    size_t name = start + takesAddress;
    std::optional<Declaration> variable =
        tokens_.isWord(name) ? findDeclaration(tokens_, name) : std::nullopt;
    if (!variable || isMarkedForDevice(tokens_, variable->name) || isTableOfFunctions(*variable))
      return std::nullopt;
    std::string quoted = ("'" + tokens_.at(name) + "'").str();
    auto isCallOf = [&](StringRef member) {
      return end - name == 5 && tokens_.isSpelt(name + 1, {".", member, "(", ")"});
    };
    if (ownsHostMemory(*variable) &&
        (isCallOf("data") || isCallOf("c_str") ||
         (takesAddress && tokens_.closing(name + 1) == end - 1 && tokens_.at(name + 1) == "[")))
      return Origin{"the elements of " + quoted, variable->name,
                    tokens_.at(variable->type) == "vector"};
    // The object that holds a member may lie in managed memory.
    if (variable->isMember || variable->isParameter || (end - name != 1 && !isCallOf("get")))
      return std::nullopt;
    if (end - name == 1 && (variable->form == Declaration::Array ||
                            (takesAddress && variable->form == Declaration::Object &&
                             tokens_.at(variable->name + 1) != "(")))
      return Origin{"the variable " + quoted, variable->name};
    bool isPointer = variable->form == Declaration::Pointer || isCallOf("get") ||
                     tokens_.at(variable->type) == "auto";
    if (takesAddress || !isPointer || mayHaveChanged(*variable, name))
      return std::nullopt;
    return originOf(variable->initializer);
  }

  /// Finds `pointer(vector.data())` and `pointer = vector.data()` where both are members.
  void checkMembers(const ClassDefinition &owner) {
    size_t close = tokens_.closing(owner.body);
    for (size_t index = owner.body; index < close; ++index) {
      if (!tokens_.isSpelt(index + 1, {".", "data", "(", ")"}) ||
          !llvm::is_contained({"(", "{", "="}, tokens_.at(index - 1)) ||
          !llvm::is_contained({",", ":", ";", "{", "*"}, tokens_.at(index - 3)))
        continue;
      std::optional<Declaration> vector = findMember(owner, index),
                                 pointer = findMember(owner, index - 2);
      if (!vector || !ownsHostMemory(*vector) || !pointer || pointer->form != Declaration::Pointer)
        continue;
      if (std::optional<size_t> use = findOnlyDeviceUse(owner, *pointer, index - 2))
        hazards_.push_back(
            {SourceHazard::Kind::HostMemory, locate(tokens_[*use]),
             ("device code reads through '" + owner.name + "::" + tokens_.at(*use) +
              "', a pointer to host memory: the elements of '" + tokens_.at(index) + "'")
                 .str(),
             noteAt(tokens_[index], "the pointer is set here"), /*isFromNew=*/true});
    }
  }

  std::optional<Declaration> findMember(const ClassDefinition &owner, size_t name) const {
    for (auto [start, end] : findDataMembers(tokens_, owner))
      if (tokens_.at(end - 1) == tokens_.at(name))
        return readDeclaration(tokens_, end - 1);
    return std::nullopt;
  }

  /// Null too if the unit sets the pointer anywhere but at `setting`, as it would to a copy.
  std::optional<size_t> findOnlyDeviceUse(const ClassDefinition &owner, const Declaration &pointer,
                                          size_t setting) const {
    std::optional<size_t> use;
    for (size_t index = owner.body; index < tokens_.size(); ++index) {
      if (tokens_.at(index) != tokens_.at(pointer.name) || index == setting ||
          index == pointer.name)
        continue;
      if (tokens_.at(index + 1) == "=" || tokens_.at(index + 1) == ",")
        return std::nullopt;
      if (!use && index < tokens_.closing(owner.body) && isInDeviceCode(index))
        use = index;
    }
    return use;
  }

  const SourceTokens &tokens_;
  Hazards &hazards_;
  llvm::StringSet<> deviceFunctions_;
  /// With either, host memory may well be within the device's reach.
  bool hasOwnNew_ = false, registersMemory_ = false;
};

} // namespace

void findHostPointers(const SourceTokens &host, Hazards &hazards) {
  HostPointerFinder(host, hazards).run();
}

} // namespace ptxopt
