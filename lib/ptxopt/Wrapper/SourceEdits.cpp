#include "ptxopt/Wrapper/SourceEdits.h"

#include "ptxopt/Wrapper/DeviceClasses.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

#include <map>

namespace ptxopt {

namespace {

class Editor {
public:
  Editor(StringRef source, const SourceEdits &edits)
      : source_(source), edits_(edits), tokens_(source, edits.inSystemHeaders) {}

  std::string run() {
    for (size_t index = 0; index < tokens_.size(); ++index) {
      if (edits_.keepFunctions && tokens_.isAttribute(index, "device"))
        insertAfter(index + 3, ",used");
      if (!tokens_[index].isInSystemHeader &&
          (startsLambdaWithoutCaptures(index) || startsExtendedLambda(index)))
        editLambda(index);
    }
    std::string edited = keepsAnyLambda_ ? lambdaKeeper : "";
    if (edits_.keepDestructors && keepDestructors())
      edited += destructorKeeper;
    const char *copied = source_.begin();
    for (const auto &[place, text] : insertions_) {
      edited.append(copied, place).append(text);
      copied = place;
    }
    return edited.append(copied, source_.end());
  }

private:
  /// Instantiating the first keeps the conversion of the closure to a pointer.
  static constexpr const char *lambdaKeeper =
      "template <class L> __attribute__((device,used)) auto __ptxopt_convert(L &l) -> decltype(+l)"
      " { return +l; }\n"
      "template <class L> __attribute__((host,device)) L __ptxopt_keep(L l)"
      " { auto convert = &__ptxopt_convert<L>; (void)convert; return l; }\n";

  /// The first gets an instance for each class whose destructor is virtual, and can be called.
  static constexpr const char *destructorKeeper =
      "template <class T> __attribute__((host,device,used)) void __ptxopt_destroy(T *p)"
      " { p->T::~T(); }\n"
      "template <class T> __attribute__((host,device)) auto __ptxopt_end(T *p, char (*)"
      "[__has_virtual_destructor(T) ? 1 : -1]) -> decltype(p->T::~T()) { ::__ptxopt_destroy(p); }\n"
      "template <class T> __attribute__((host,device)) void __ptxopt_end(T *, ...) {}\n";

  StringRef at(size_t index) const { return tokens_.at(index); }

  /// `[]` also declares arrays, follows `delete` and names an operator.
  bool startsLambdaWithoutCaptures(size_t index) const {
    if (at(index) != "[" || at(index + 1) != "]" || index == 0 ||
        !llvm::is_contained({"(", "{", "__attribute__"}, at(index + 2)))
      return false;
    if (at(index - 1) == ")")
      return at(index + 2) == "(" || tokens_.isAttribute(index + 2, "host") ||
             tokens_.isAttribute(index + 2, "device");
    return llvm::is_contained({"(", ",", "=", "{", "}", ";", "?", ":", "+", "return"},
                              at(index - 1));
  }

  bool startsExtendedLambda(size_t index) const {
    if (at(index) != "[" || at(index + 1) == "[")
      return false;
    size_t next = tokens_.closing(index) + 1;
    return tokens_.isAttribute(next, "host") || tokens_.isAttribute(next, "device");
  }

  void editLambda(size_t start) {
    bool isHost = false, isDevice = false;
    size_t head = tokens_.closing(start) + 1, body = tokens_.bodyFrom(head);
    size_t end = tokens_.closing(body);
    if (at(body) != "{" || end >= tokens_.size())
      return;
    for (size_t index = head; index < body; index = tokens_.closing(index) + 1) {
      isHost |= tokens_.isAttribute(index, "host");
      isDevice |= tokens_.isAttribute(index, "device");
    }
    if (edits_.labelLambdas) {
      const SourceToken &token = tokens_[start];
      std::string place = (token.file + ":" + Twine(token.line)).str();
      place += ":" + std::to_string(lambdasAt_[place]++);
      StringRef file = token.file.substr(token.file.rfind('/') + 1);
      // The directory is left out, since units may reach one header by different paths.
      uint64_t label = llvm::xxh3_64bits((file + StringRef(place).substr(token.file.size())).str());
      insertAfter(body, (" struct " + (isDevice ? extendedLambdaLabelPrefix : lambdaLabelPrefix) +
                         llvm::utohexstr(label) +
                         " { __attribute__((host, device, used)) static void here() {} };")
                            .str());
    }
    if (edits_.keepLambdas && isHost && isDevice && at(start + 1) == "]") {
      keepsAnyLambda_ = true;
      insertions_.emplace(at(start).begin(), " ::__ptxopt_keep(");
      insertAfter(end, ")");
    }
  }

  /// Returns whether there was any class to edit.
  bool keepDestructors() {
    bool canDelete = edits_.keepDeleters && !hasPlacementOrSizedDelete();
    StringRef member = canDelete ? deleterName : "__ptxopt_keep_class";
    std::vector<ClassDefinition> classes = findDeviceClasses(tokens_);
    // The assertion makes a class template instantiate the function.
    for (const ClassDefinition &each : classes)
      insertAfter(
          each.body,
          llvm::formatv(" __attribute__((host,device,used)) static void {0}({1} *__ptxopt_p)"
                        " {{ ::__ptxopt_end(__ptxopt_p, nullptr); {2} }"
                        " static_assert(&{0} != nullptr, \"\");",
                        member, each.name, canDelete ? "operator delete(__ptxopt_p);" : ""));
    return !classes.empty();
  }

  /// One of those in a class hides the `operator delete` that takes just a pointer.
  bool hasPlacementOrSizedDelete() const {
    for (size_t index = 0; index < tokens_.size(); ++index)
      if (at(index) == "operator" && at(index + 1) == "delete" && at(index + 2) == "(" &&
          !tokens_[index].isInSystemHeader)
        for (size_t inner = index + 3, end = tokens_.closing(index + 2); inner < end; ++inner)
          if (at(inner) == ",")
            return true;
    return false;
  }

  void insertAfter(size_t index, std::string text) {
    insertions_.emplace(at(index).end(), std::move(text));
  }

  StringRef source_;
  SourceEdits edits_;
  SourceTokens tokens_;
  std::multimap<const char *, std::string> insertions_;
  std::map<std::string, unsigned> lambdasAt_;
  bool keepsAnyLambda_ = false;
};

} // namespace

std::string editSource(StringRef preprocessed, const SourceEdits &edits) {
  return Editor(preprocessed, edits).run();
}

} // namespace ptxopt
