#include "ptxopt/Wrapper/Command/PtxasCommand.h"

#include "ptxopt/Toolchain/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

/// Whether `word` can be the rest of a `-pass=` that nvcc split at a comma.
static bool namesPass(StringRef word, const PassFlags &flags) {
  Expected<const PassRegistry &> registry = flags.registry();
  StringRef name = word.substr(0, word.find_first_of("<:"));
  return !llvm::errorToBool(registry ? registry->find(name).takeError() : registry.takeError());
}

PtxasCommand::PtxasCommand(ArrayRef<std::string> arguments) { add(arguments, 0); }

void PtxasCommand::add(ArrayRef<std::string> arguments, unsigned depth) {
  for (size_t index = 0; index < arguments.size(); ++index) {
    StringRef word = arguments[index];
    auto takeValue = [&](StringRef shortName, StringRef longName, std::string &value) {
      auto [name, rest] = word.split('=');
      if ((name != shortName && name != longName) ||
          (name == word && index + 1 == arguments.size()))
        return false;
      value = name == word ? arguments[++index] : rest.str();
      return true;
    };
    if (passFlags.isInList() &&
        (namesPass(word, passFlags) || !StringRef(passFlags.words().back()).contains('='))) {
      passFlags.continueList(word);
    } else if (passFlags.take(word) || takeValue("-arch", "--gpu-name", architecture) ||
               takeValue("-o", "--output-file", output)) {
      continue;
    } else if (std::string text; takeValue("-ias", "--input-as-string", text)) {
      texts.push_back(text);
    } else if (std::string paths; takeValue("-optf", "--options-file", paths)) {
      for (StringRef path : llvm::split(paths, ',')) {
        auto file = llvm::MemoryBuffer::getFile(path);
        if (!file || depth == deepestOptionsFile) {
          options.push_back(("-optf=" + path).str());
          continue;
        }
        std::vector<std::string> words = splitWords((*file)->getBuffer());
        llvm::transform(words, words.begin(), withoutQuotes);
        add(words, depth + 1);
      }
    } else {
      // The value of an option, such as `-O 3`, is told from an input by not being a file.
      bool followsOption = index && StringRef(arguments[index - 1]).starts_with("-");
      bool isInput =
          word == "-" || (!word.starts_with("-") &&
                          (!followsOption || word.ends_with(".ptx") ||
                           (llvm::sys::fs::exists(word) && !llvm::sys::fs::is_directory(word))));
      (isInput ? inputs : options).push_back(word.str());
    }
  }
}

} // namespace ptxopt
