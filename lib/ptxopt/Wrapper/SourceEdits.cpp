#include "ptxopt/Wrapper/SourceEdits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <map>
#include <vector>

namespace ptxopt {

namespace {

struct Token {
  StringRef text;
  /// The file's name as the line marker spells it.
  StringRef file;
  unsigned line;
};

/// Finds the tokens of the user's files. Punctuation comes one character at a time.
class Tokenizer {
public:
  explicit Tokenizer(StringRef source) : rest_(source) {}

  std::vector<Token> run() {
    while (!rest_.empty()) {
      if (rest_.starts_with("#"))
        readDirective(takeLine());
      else if (isUsers_)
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
    // nvcc includes this header before all others.
    if (toolkit_.empty() && file.ends_with("/cuda_runtime.h"))
      toolkit_ = file.take_front(file.rfind('/') + 1);
    // A macro of a system header that is used in the user's file is marked as well.
    if (file != file_)
      isUsers_ = !flags.contains('3') && !file.ends_with("ptxopt/unit.h") &&
                 (toolkit_.empty() || !file.starts_with(toolkit_));
    file_ = file;
    line_ = line;
  }

  void readLine() {
    while (!rest_.empty() && !rest_.starts_with("\n")) {
      StringRef text = rest_.take_front(tokenLength());
      rest_ = rest_.drop_front(text.size());
      if (!llvm::isSpace(text.front()))
        tokens_.push_back({text, file_, line_});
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

  StringRef rest_, file_, toolkit_;
  unsigned line_ = 1;
  bool isUsers_ = true;
  std::vector<Token> tokens_;
};

class Editor {
public:
  Editor(StringRef source, const SourceEdits &edits)
      : source_(source), edits_(edits), tokens_(Tokenizer(source).run()) {}

  std::string run() {
    for (size_t index = 0; index < tokens_.size(); ++index) {
      if (edits_.keepFunctions && isAttribute(index, "device"))
        insertAfter(index + 3, ",used");
      if (startsLambdaWithoutCaptures(index) || startsExtendedLambda(index))
        editLambda(index);
    }
    std::string edited = keepsAnyLambda_ ? lambdaKeeper : "";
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

  StringRef at(size_t index) const { return index < tokens_.size() ? tokens_[index].text : ""; }

  bool isAttribute(size_t index, StringRef name) const {
    return at(index) == "__attribute__" && at(index + 3) == name && at(index + 4) == ")";
  }

  /// `[]` also declares arrays, follows `delete` and names an operator.
  bool startsLambdaWithoutCaptures(size_t index) const {
    if (at(index) != "[" || at(index + 1) != "]" || index == 0 ||
        !llvm::is_contained({"(", "{", "__attribute__"}, at(index + 2)))
      return false;
    if (at(index - 1) == ")")
      return at(index + 2) == "(" || isAttribute(index + 2, "host") ||
             isAttribute(index + 2, "device");
    return llvm::is_contained({"(", ",", "=", "{", "}", ";", "?", ":", "+", "return"},
                              at(index - 1));
  }

  bool startsExtendedLambda(size_t index) const {
    if (at(index) != "[" || at(index + 1) == "[")
      return false;
    size_t next = closing(index) + 1;
    return isAttribute(next, "host") || isAttribute(next, "device");
  }

  /// The index of the bracket that closes the one at `index`.
  size_t closing(size_t index) const {
    for (int depth = 0; index < tokens_.size(); ++index) {
      depth += llvm::is_contained({"(", "[", "{"}, at(index));
      depth -= llvm::is_contained({")", "]", "}"}, at(index));
      if (depth == 0)
        break;
    }
    return index;
  }

  void editLambda(size_t start) {
    bool isHost = false, isDevice = false;
    size_t body = closing(start) + 1;
    for (; at(body) != "{"; ++body) {
      if (llvm::is_contained({"", ";", ")", "}", "="}, at(body)))
        return;
      isHost |= isAttribute(body, "host");
      isDevice |= isAttribute(body, "device");
      if (at(body) == "(" || at(body) == "[")
        body = closing(body);
    }
    size_t end = closing(body);
    if (end >= tokens_.size())
      return;
    if (edits_.labelLambdas) {
      const Token &token = tokens_[start];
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

  void insertAfter(size_t index, std::string text) {
    insertions_.emplace(at(index).end(), std::move(text));
  }

  StringRef source_;
  SourceEdits edits_;
  std::vector<Token> tokens_;
  std::multimap<const char *, std::string> insertions_;
  std::map<std::string, unsigned> lambdasAt_;
  bool keepsAnyLambda_ = false;
};

} // namespace

std::string editSource(StringRef preprocessed, const SourceEdits &edits) {
  return Editor(preprocessed, edits).run();
}

} // namespace ptxopt
