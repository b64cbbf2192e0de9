#include "ptxopt/Toolchain/Words.h"

#include "ptxopt/Support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

std::vector<std::string> splitWords(StringRef text) {
  std::vector<std::string> words;
  while (!(text = text.ltrim()).empty()) {
    size_t end = 0;
    for (bool isQuoted = false; end < text.size() && (isQuoted || !llvm::isSpace(text[end])); ++end)
      if (text[end] == '\\')
        ++end;
      else
        isQuoted ^= text[end] == '"';
    words.push_back(text.substr(0, end).str());
    text = text.substr(end);
  }
  return words;
}

std::string withoutQuotes(StringRef word) {
  std::string text = word.str();
  llvm::erase_if(text, [](char c) { return c == '"' || c == '\\'; });
  return text;
}

std::string shellQuoted(StringRef text) {
  if (text.find_first_of("\"$`\\") == StringRef::npos)
    return ("\"" + text + "\"").str();
  return "'" + replaceAll(text, "'", "'\\''") + "'";
}

StringRef optionValue(ArrayRef<std::string> arguments, StringRef name) {
  for (size_t index = 0; index < arguments.size(); ++index) {
    StringRef word = arguments[index];
    if (word == name && index + 1 < arguments.size())
      return arguments[index + 1];
    if (word.consume_front(name) && word.consume_front("="))
      return word;
  }
  return {};
}

void setOptionValue(std::vector<std::string> &arguments, StringRef name, StringRef value) {
  for (size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index] == name && index + 1 < arguments.size()) {
      arguments[index + 1] = value.str();
      return;
    }
    if (StringRef(arguments[index]).starts_with((name + "=").str())) {
      arguments[index] = (name + "=" + value).str();
      return;
    }
  }
  arguments.insert(arguments.end(), {name.str(), value.str()});
}

} // namespace ptxopt
