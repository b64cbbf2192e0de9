// Changes whole lines and words. Few changes of single bytes get past the parser to the passes.

#include "ptxopt/Support/LLVM.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"

#include <random>

using namespace ptxopt;

static void moveLine(std::string &text, std::minstd_rand &random) {
  SmallVector<StringRef> lines;
  StringRef(text).split(lines, '\n');
  size_t index = random() % lines.size();
  StringRef line = lines[index];
  unsigned choice = random() % 3;
  if (choice != 0)
    lines.erase(lines.begin() + index);
  if (choice != 1)
    lines.insert(lines.begin() + random() % (lines.size() + 1), line);
  text = llvm::join(lines, "\n");
}

/// Replaces a word with one that starts alike: a register with a register, a number with a number.
static void replaceWord(std::string &text, std::minstd_rand &random) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words, " \t\n,;:()[]{}<>+@!=");
  if (words.empty())
    return;
  StringRef old = words[random() % words.size()];
  words.append({"0", "1", "-1", "2147483648", "4294967295", "9223372036854775807"});
  auto kind = [](StringRef word) {
    char first = word.front();
    return llvm::isAlpha(first) ? 'a' : llvm::isDigit(first) || first == '-' ? '0' : first;
  };
  llvm::erase_if(words, [&](StringRef word) { return kind(word) != kind(old); });
  text.replace(old.data() - text.data(), old.size(), words[random() % words.size()].str());
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t maxSize);

extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t maxSize, unsigned seed) {
  std::minstd_rand random(seed);
  unsigned choice = random() % 3;
  if (choice == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  std::string text(data, size);
  (choice == 1 ? moveLine : replaceWord)(text, random);
  return text.copy(data, maxSize);
}
// NOLINTEND(readability-identifier-naming)
