#include "ptxopt/Host/Source/SourceEdits.h"

#include "ptxopt/Host/Source/DeviceClasses.h"
#include "ptxopt/Host/Source/DeviceSurface.h"
#include "ptxopt/Host/Source/MathFunctions.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

namespace ptxopt {

/// Instantiating the first keeps the conversion of the closure to a pointer.
static constexpr llvm::StringLiteral lambdaKeeper =
    "template <class L> __attribute__((device,used)) auto __ptxopt_convert(L &l) -> decltype(+l)"
    " { return +l; }\n"
    "template <class L> __attribute__((host,device)) L __ptxopt_keep(L l)"
    " { auto convert = &__ptxopt_convert<L>; (void)convert; return l; }\n";

/// The first gets an instance for each class whose destructor is virtual, and can be called.
static constexpr llvm::StringLiteral destructorKeeper =
    "template <class T> __attribute__((host,device,used)) void __ptxopt_destroy(T *p)"
    " { p->T::~T(); }\n"
    "template <class T> __attribute__((host,device)) auto __ptxopt_end(T *p, char (*)"
    "[__has_virtual_destructor(T) ? 1 : -1]) -> decltype(p->T::~T()) { ::__ptxopt_destroy(p); }\n"
    "template <class T> __attribute__((host,device)) void __ptxopt_end(T *, ...) {}\n";

/// The first gets an instance for each polymorphic class that can be built from such arguments.
static constexpr llvm::StringLiteral vtableKeeper =
    "struct __ptxopt_place;\n"
    "inline __attribute__((host,device)) void *operator new(decltype(sizeof 0), __ptxopt_place *p)"
    " { return p; }\n"
    "template <class T, class... A> __attribute__((host,device,used)) void __ptxopt_construct(T *p,"
    " A *...a) { ::new ((__ptxopt_place *)p) T(static_cast<A &&>(*a)...); }\n"
    "template <class T, class... A> __attribute__((host,device)) auto __ptxopt_build(char (*)"
    "[__is_polymorphic(T) ? 1 : -1], T *p, A *...a) -> decltype(void(::new ((__ptxopt_place *)p)"
    " T(static_cast<A &&>(*a)...))) { ::__ptxopt_construct(p, a...); }\n"
    "template <class... A> __attribute__((host,device)) void __ptxopt_build(...) {}\n";

/// One of those in a class hides the `operator delete` that takes just a pointer.
static bool hasPlacementOrSizedDelete(const SourceTokens &tokens) {
  for (size_t index = 0; index < tokens.size(); ++index)
    if (tokens.at(index) == "operator" && tokens.at(index + 1) == "delete" &&
        tokens.at(index + 2) == "(" && !tokens[index].isInSystemHeader)
      for (size_t inner = index + 3, end = tokens.closing(index + 2); inner < end; ++inner)
        if (tokens.at(inner) == ",")
          return true;
  return false;
}

static std::string withEmptyKernels(StringRef source) {
  SourceTokens tokens(source, SourceTokens::Toolkit::Read);
  std::string text = source.str();
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (!tokens.isAttribute(index, "global"))
      continue;
    size_t body = tokens.bodyFrom(index), end = tokens.closing(body);
    for (index = body + 1; index < end; ++index)
      for (const char &c : tokens.at(index))
        if (c != '\n')
          text[&c - source.begin()] = ' ';
    index = end;
  }
  return text;
}

void SourceEditor::editClasses(const SourceEdits &edits, Insertions &insertions) const {
  bool canDelete = edits.keepDeleters && !hasPlacementOrSizedDelete(tokens_);
  auto addMember = [&](const ClassDefinition &owner, StringRef name, const Twine &body) {
    // The assertion makes a class template instantiate the function.
    if (edits.inSystemHeaders || !tokens_[owner.start].isInSystemHeader)
      insertions.emplace(
          tokens_.at(owner.body).end(),
          llvm::formatv(" __attribute__((host,device,used)) static void {0}({1} *__ptxopt_p)"
                        " {{ {2} } static_assert(&{0} != nullptr, \"\");",
                        name, owner.name, body.str()));
  };
  for (const ClassDefinition &each : findDeviceClasses(tokens_))
    addMember(each, canDelete ? StringRef(deleterName) : "__ptxopt_keep_class",
              "::__ptxopt_end(__ptxopt_p, nullptr);" +
                  Twine(canDelete ? " operator delete(__ptxopt_p);" : ""));
  if (!edits.keepVtables)
    return;
  for (const ClassDefinition &each : findDeviceClasses(tokens_))
    if (classesThatDiffer_.contains(each.name.str()))
      addMember(each, "__ptxopt_keep_vtable",
                "::__ptxopt_build(nullptr, __ptxopt_p);"
                " ::__ptxopt_build(nullptr, __ptxopt_p, __ptxopt_p + 1);");
}

bool SourceEditor::isGivenUp(size_t token) const {
  return llvm::any_of(givenUp_, [&](const Definition *function) {
    return function->start <= token && token <= tokens_.closing(function->body);
  });
}

void SourceEditor::addMathFunction(StringRef symbol) {
  epilogue_ += "\n" + mathStandInSource(symbol);
}

bool SourceEditor::isMarked(const Definition &function, const SourceEdits &edits) const {
  if (!edits.keepFunctions || givenUp_.contains(&function))
    return false;
  if (!tokens_[function.start].isInSystemHeader)
    return true;
  return edits.inSystemHeaders && (!systemTemplates_ || systemTemplates_->contains(function.name) ||
                                   !isInTemplate(tokens_, function));
}

std::string SourceEditor::edit(const SourceEdits &edits) const {
  auto [insertions, prologue] = always_;
  for (const Definition &function : functions_)
    if (isMarked(function, edits))
      insertions.emplace(tokens_.at(function.start + 3).end(), ",used");
  if (edits.keepLambdas) {
    size_t before = insertions.size();
    for (const LambdaDefinition &lambda : findLambdas(tokens_))
      if (lambda.isHost && lambda.isDevice && tokens_.at(lambda.start + 1) == "]" &&
          !isGivenUp(lambda.body)) {
        insertions.emplace(tokens_.at(lambda.start).begin(), " ::__ptxopt_keep(");
        insertions.emplace(tokens_.at(tokens_.closing(lambda.body)).end(), ")");
      }
    prologue += insertions.size() > before ? lambdaKeeper : "";
    // A label comes first in its body, even if a lambda starts there.
    for (const auto &label : labels_)
      insertions.insert(insertions.lower_bound(label.first), label);
  }
  if (size_t before = insertions.size(); edits.keepDestructors) {
    editClasses(edits, insertions);
    prologue += insertions.size() > before ? destructorKeeper : "";
    prologue += edits.keepVtables && !classesThatDiffer_.empty() ? vtableKeeper : "";
  }
  std::string text = tokens_.edited(insertions, prologue) + (edits.keepFunctions ? epilogue_ : "");
  return emptiesKernels_ ? withEmptyKernels(text) : text;
}

std::vector<StringRef> SourceEditor::giveUp(ArrayRef<std::pair<StringRef, unsigned>> places) {
  std::vector<StringRef> names;
  llvm::StringSet<> callees;
  auto add = [&](const Definition &function) {
    // Any declaration of a function can mark it.
    for (const Definition &other : functions_)
      if ((&other == &function || (other.name == function.name && tokens_.at(other.body) != "{")) &&
          givenUp_.insert(&other).second)
        names.push_back(other.name);
    callees.insert(function.name);
  };
  for (const Definition &function : functions_)
    for (auto [file, line] : places)
      if (size_t end = std::min(tokens_.closing(function.body), tokens_.size() - 1);
          tokens_[function.start].file == file && tokens_[function.start].line <= line &&
          line <= tokens_[end].line)
        add(function);
  if (!names.empty() || callees.empty())
    return names;

  for (size_t known = 0; known != callees.size();) {
    known = callees.size();
    for (const Definition &function : functions_)
      for (size_t index = function.body; index < tokens_.closing(function.body); ++index)
        if (callees.contains(tokens_.at(index))) {
          add(function);
          break;
        }
  }
  return names;
}

} // namespace ptxopt
