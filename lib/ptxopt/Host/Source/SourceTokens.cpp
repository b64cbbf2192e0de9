#include "ptxopt/Host/Source/SourceTokens.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace ptxopt {

std::string realPath(StringRef path) {
  llvm::SmallString<128> real;
  return llvm::sys::fs::real_path(path, real) ? path.str() : real.str().str();
}

namespace {

class Tokenizer {
public:
  Tokenizer(StringRef source, SourceTokens::Toolkit toolkit) : rest_(source), toolkit_(toolkit) {}

  std::vector<SourceToken> run() {
    while (!rest_.empty()) {
      if (rest_.starts_with("#"))
        readDirective(takeLine());
      else if (isRead_)
        readLine();
      else
        takeLine();
    }
    return std::move(tokens_);
  }

private:
  StringRef takeLine() {
    auto [line, rest] = rest_.split('\n');
    rest_ = rest;
    ++line_;
    return line;
  }

  /// `# 12 "a.cu" 1 3`, where 3 marks a system header.
  void readDirective(StringRef text) {
    text = text.drop_front().ltrim();
    text.consume_front("line ");
    unsigned line = 0;
    if (text.consumeInteger(10, line) || !text.consume_front(" \""))
      return;
    auto [file, flags] = text.rsplit('"');
    // A macro of a system header that is used in the user's file is marked as well.
    if (file != file_) {
      bool isOfToolkit = file.ends_with("ptxopt/unit.h") || isInToolkit(file);
      isSystem_ = flags.contains('3') || isOfToolkit;
      isRead_ = !isOfToolkit || toolkit_ == SourceTokens::Toolkit::Read;
    }
    file_ = file;
    line_ = line;
  }

  /// There may be several toolkits on the include path, and a cuda_runtime.h that is in none.
  bool isInToolkit(StringRef path) {
    StringRef directory = llvm::sys::path::parent_path(path);
    if (directory.empty())
      return false;
    if (auto known = isInToolkit_.find(directory); known != isInToolkit_.end())
      return known->second;
    // What comes before a `..` does not hold what comes after it.
    bool isInside = llvm::sys::fs::exists(directory + "/crt/host_defines.h") ||
                    (!directory.ends_with("/..") && isInToolkit(directory));
    return isInToolkit_[directory] = isInside;
  }

  void readLine() {
    while (!rest_.empty() && !rest_.starts_with("\n")) {
      StringRef text = rest_.take_front(tokenLength());
      rest_ = rest_.drop_front(text.size());
      if (!llvm::isSpace(text.front()))
        tokens_.push_back({text, file_, line_, isSystem_});
      line_ += text.count('\n');
    }
    takeLine();
  }

  size_t tokenLength() const {
    char first = rest_.front();
    if (first == '"' || first == '\'') {
      size_t end = 1;
      while (end < rest_.size() && rest_[end] != first && rest_[end] != '\n')
        end += rest_[end] == '\\' ? 2 : 1;
      return end + 1;
    }
    StringRef word = rest_.take_while([&](char c) {
      return llvm::isAlnum(c) || c == '_' || (c == '\'' && llvm::isDigit(first));
    });
    if (llvm::is_contained({"R", "LR", "uR", "UR", "u8R"}, word) &&
        rest_.substr(word.size()).starts_with("\"")) {
      std::string closing = (")" + rest_.slice(word.size() + 1, rest_.find('(')) + "\"").str();
      return std::min(rest_.find(closing), rest_.size()) + closing.size();
    }
    return std::max<size_t>(word.size(), 1);
  }

  StringRef rest_, file_;
  SourceTokens::Toolkit toolkit_;
  llvm::StringMap<bool> isInToolkit_;
  unsigned line_ = 1;
  bool isSystem_ = false, isRead_ = true;
  std::vector<SourceToken> tokens_;
};

} // namespace

SourceTokens::SourceTokens(StringRef source, Toolkit toolkit)
    : source_(source), tokens_(Tokenizer(source, toolkit).run()) {
  std::vector<uint32_t> open;
  uint32_t brace = none;
  for (auto [index, token] : llvm::enumerate(tokens_)) {
    char first = token.text.front();
    token.partner = index;
    if (StringRef(")]}").contains(first) && !open.empty()) {
      token.partner = open.back();
      tokens_[open.back()].partner = index;
      brace = tokens_[open.back()].brace;
      open.pop_back();
    }
    token.brace = brace;
    if (StringRef("([{").contains(first)) {
      token.partner = size();
      open.push_back(index);
      brace = first == '{' ? index : brace;
    }
  }
}

bool SourceTokens::isWord(size_t index) const {
  return !at(index).empty() && (llvm::isAlpha(at(index).front()) || at(index).front() == '_');
}

bool SourceTokens::isSpelt(size_t index, ArrayRef<StringRef> texts) const {
  return llvm::all_of(texts, [&](StringRef text) { return at(index++) == text; });
}

bool SourceTokens::holdsWord(size_t start, size_t end, ArrayRef<StringRef> words) const {
  for (size_t index = start; index < end; ++index)
    if (llvm::is_contained(words, at(index)))
      return true;
  return false;
}

bool SourceTokens::hasAttribute(size_t start, size_t end, StringRef name) const {
  for (size_t index = start; index < end; ++index)
    if (isAttribute(index, name))
      return true;
  return false;
}

std::string SourceTokens::spell(size_t start, size_t end) const {
  std::string text;
  for (size_t index = start; index < end; ++index)
    text.append(at(index)).push_back(' ');
  return text;
}

size_t SourceTokens::statementEnd(size_t index) const {
  while (!llvm::is_contained({"", ";", ")", "}"}, at(index)))
    index = closing(index) + 1;
  return std::min(index, size());
}

size_t SourceTokens::statementStart(size_t index) const {
  for (; index > 0; index = std::min<size_t>(index - 1, tokens_[index - 1].partner)) {
    StringRef before = at(index - 1);
    // Braces may also initialize a member, ahead of a constructor's body.
    if (before == ";" || before == "{" || (before == "}" && at(index) != "{" && at(index) != ","))
      break;
  }
  return index;
}

size_t SourceTokens::bodyFrom(size_t index) const {
  // A `<` may also be an operator, so what follows a brace counts too.
  int angles = 0;
  bool isInClause = false;
  for (; !llvm::is_contained({"", ";", ")", "}"}, at(index)); ++index) {
    StringRef text = at(index);
    angles += (text == "<") - (text == ">" && at(index - 1) != "-");
    if (text == "=" && angles <= 0)
      break;
    if (text == "{" &&
        (angles <= 0 || !llvm::is_contained({">", ",", "."}, at(closing(index) + 1))))
      break;
    // In a requires clause, the word starts an expression with braces of its own.
    if (text == "requires" && std::exchange(isInClause, true))
      index = closing(at(index + 1) == "(" ? closing(index + 1) + 1 : index + 1);
    else
      index = closing(index);
  }
  return index;
}

std::string SourceTokens::edited(const Insertions &insertions, StringRef prologue) const {
  std::string text = prologue.str();
  const char *copied = source_.begin();
  for (const auto &[place, insertion] : insertions) {
    text.append(copied, place).append(insertion);
    copied = place;
  }
  return text.append(copied, source_.end());
}

} // namespace ptxopt
