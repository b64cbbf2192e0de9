#include "ptxopt/Wrapper/Command/LinkCommand.h"

#include "ptxopt/Program/Units/LinkInputs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

namespace ptxopt {

std::vector<std::string> expandResponseFiles(ArrayRef<std::string> arguments) {
  llvm::BumpPtrAllocator allocator;
  SmallVector<const char *> words;
  for (const std::string &argument : arguments)
    words.push_back(argument.c_str());
  // The linker reports a file that cannot be read.
  llvm::consumeError(llvm::cl::ExpansionContext(allocator, llvm::cl::TokenizeGNUCommandLine)
                         .expandResponseFiles(words));
  return {words.begin(), words.end()};
}

std::vector<std::string> linkInputs(ArrayRef<std::string> arguments) {
  std::vector<std::string> files, libraries, directories;
  for (size_t index = 0; index < arguments.size(); ++index) {
    StringRef word = arguments[index];
    if (llvm::is_contained({"-c", "-E", "-S", "-r", "-M", "-MM"}, word))
      return {};
    if (word == "-o") {
      ++index;
    } else if (word.starts_with("-l") || word.starts_with("-L")) {
      bool isApart = word.size() == 2 && index + 1 < arguments.size();
      (word[1] == 'l' ? libraries : directories)
          .push_back(isApart ? arguments[++index] : word.drop_front(2).str());
    } else if (word.consume_front("-Wl,")) {
      for (StringRef part : llvm::split(word, ','))
        files.push_back(part.str());
    } else {
      files.push_back(word.str());
    }
  }
  return resolveLinkInputs(files, libraries, directories);
}

std::vector<std::string> keepingSymbols(ArrayRef<std::string> arguments) {
  auto strips = [](StringRef word) { return word == "-s" || word == "--strip-all"; };
  std::vector<std::string> kept;
  for (StringRef word : arguments) {
    if (word.consume_front("-Wl,")) {
      for (StringRef part : llvm::split(word, ','))
        if (!strips(part))
          kept.push_back(("-Wl," + part).str());
    } else if (!strips(word)) {
      kept.push_back(word.str());
    } else if (!kept.empty() && kept.back() == "-Xlinker") {
      kept.pop_back();
    }
  }
  return kept;
}

} // namespace ptxopt
