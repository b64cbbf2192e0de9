#include "ptxopt/Wrapper/Command/LinkCommand.h"

#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Toolchain/Folding.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"
#include "ptxopt/Toolchain/Words.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace ptxopt {

static std::vector<std::string> expandResponseFiles(ArrayRef<std::string> arguments) {
  llvm::BumpPtrAllocator allocator;
  SmallVector<const char *> words;
  for (const std::string &argument : arguments)
    words.push_back(argument.c_str());
  // The linker reports a file that cannot be read.
  llvm::consumeError(llvm::cl::ExpansionContext(allocator, llvm::cl::TokenizeGNUCommandLine)
                         .expandResponseFiles(words));
  return {words.begin(), words.end()};
}

static bool isLibraryOptionFor(StringRef word, StringRef path) {
  StringRef name = llvm::sys::path::filename(path);
  return (word.consume_front("-l") || word.consume_front("--library=")) &&
         (word.consume_front(":") ? word == name : ("lib" + word + ".a").str() == name);
}

LinkCommand::LinkCommand(Command command, Of kind)
    : given_(std::move(command)), kind_(kind), arguments_(expandResponseFiles(given_.arguments)) {
  auto add = [&](StringRef word, bool isPassedOn) {
    llvm::append_range(flattened_, expandResponseFiles(word.str()));
    isPassedOn_.resize(flattened_.size(), isPassedOn);
  };
  for (size_t index = 0; index < arguments_.size(); ++index) {
    StringRef word = arguments_[index];
    if (word == "-Xlinker" && index + 1 < arguments_.size()) {
      add(arguments_[++index], true);
    } else if (word.consume_front("-Wl,")) {
      for (StringRef part : llvm::split(word, ','))
        add(part, true);
    } else {
      // To the linker, most of these mean something else.
      isLink_ &= kind == Of::Linker || !llvm::is_contained({"-c", "-E", "-S", "-M", "-MM"}, word);
      add(word, false);
    }
  }
  isLink_ &=
      !llvm::is_contained(flattened_, "-r") && !llvm::is_contained(flattened_, "--relocatable");
}

std::vector<std::string> LinkCommand::inputs() const {
  std::vector<std::string> files, libraries, directories;
  for (size_t index = 0; isLink_ && index < flattened_.size(); ++index) {
    StringRef word = flattened_[index];
    auto take = [&](StringRef shortName, StringRef longName, std::vector<std::string> &values) {
      if (!word.consume_front(longName) && !word.consume_front(shortName))
        return false;
      bool isApart = word.empty() && index + 1 < flattened_.size();
      values.push_back(isApart ? flattened_[++index] : word.str());
      return true;
    };
    if (word == "-o")
      ++index;
    else if (!take("-l", "--library=", libraries) && !take("-L", "--library-path=", directories))
      files.push_back(word.str());
  }
  return resolveLinkInputs(files, libraries, directories);
}

bool LinkCommand::namesByPath(StringRef input) const {
  return llvm::is_contained(flattened_, input);
}

std::string LinkCommand::output() const {
  StringRef given = optionValue(arguments_, "-o");
  return given.empty() ? "a.out" : given.str();
}

bool LinkCommand::makesSharedLibrary() const {
  return llvm::is_contained(flattened_, "-shared") || llvm::is_contained(flattened_, "--shared");
}

StringRef LinkCommand::dependencyFile() const {
  return optionValue(flattened_, "--dependency-file");
}

Expected<Command> LinkCommand::compiler() const {
  Command compiler{given_.program};
  if (kind_ == Of::Linker) {
    // GCC tells its linker who it is.
    StringRef name = std::getenv("COLLECT_GCC");
    auto program = llvm::sys::findProgramByName(name.empty() ? "c++" : name);
    if (!program)
      return makeError("cannot find a C++ compiler for the start-up code; link with ptxopt-launch");
    compiler.program = *program;
  }
  for (StringRef word : arguments_)
    if (word.starts_with("--target=") || word.starts_with("--sysroot="))
      compiler.arguments.push_back(word.str());
  return compiler;
}

std::string LinkCommand::forLinker(StringRef option) const {
  return ((kind_ == Of::Driver ? "-Wl," : "") + option).str();
}

void LinkCommand::addLinkerOption(StringRef option) {
  for (std::vector<std::string> *words : {&given_.arguments, &arguments_})
    words->push_back(forLinker(option));
  flattened_.push_back(option.str());
  isPassedOn_.push_back(kind_ == Of::Driver);
}

LinkCommand LinkCommand::withCopies(const std::map<std::string, std::string> &copies) const {
  auto copyOf = [&](StringRef word) -> std::optional<std::string> {
    for (const auto &[path, copy] : copies)
      if (llvm::sys::fs::equivalent(word, path) || isLibraryOptionFor(word, path))
        return copy;
    return std::nullopt;
  };
  Command link = given_;
  link.arguments.clear();
  for (size_t index = 0; index < flattened_.size(); ++index) {
    // `-Wl,` would split a copy's path at its commas.
    if (isPassedOn_[index])
      link.arguments.emplace_back("-Xlinker");
    std::string word = flattened_[index];
    if (word == "-l" && index + 1 < flattened_.size())
      word += flattened_[++index];
    link.arguments.push_back(copyOf(word).value_or(word));
  }
  return LinkCommand(std::move(link), kind_);
}

std::optional<LinkCommand> LinkCommand::withoutUnreached(ArrayRef<std::string> roots) const {
  // A program may find data by the bounds of its section, which a script can give any name.
  if (llvm::any_of(flattened_, [](StringRef word) {
        return word.starts_with("-T") || word.ltrim('-').starts_with("script");
      }))
    return std::nullopt;
  LinkCommand link = *this;
  for (StringRef option : {"--gc-sections", "-znostart-stop-gc"})
    link.addLinkerOption(option);
  for (StringRef root : roots) {
    if (root.contains(','))
      return std::nullopt;
    link.addLinkerOption(("--undefined=" + root).str());
  }
  return link;
}

void LinkCommand::addObject(std::vector<std::string> &arguments, StringRef object) const {
  // The object needs the C library, which a driver adds after all else.
  auto library = std::find(arguments.rbegin(), arguments.rend(), "-lc");
  bool isLast = kind_ == Of::Driver || library == arguments.rend();
  arguments.emplace(isLast ? arguments.end() : std::prev(library.base()), object);
  if (asksForFolding(flattened_))
    arguments.push_back(forLinker(noFoldingOption));
}

Command LinkCommand::with(StringRef object, ArrayRef<std::string> linkerOptions) const {
  Command link{given_.program,
               kind_ == Of::Driver ? given_.arguments : arguments_,
               {{linkIsHandledVariable, "1"}}};
  addObject(link.arguments, object);
  for (const std::string &option : linkerOptions) {
    // `-Wl,` would split a path at its commas.
    if (kind_ == Of::Driver)
      link.arguments.emplace_back("-Xlinker");
    link.arguments.push_back(option);
  }
  return link;
}

std::vector<std::string> LinkCommand::tracedInputs(StringRef output) {
  llvm::SetVector<StringRef> files;
  for (StringRef line : llvm::split(output, '\n')) {
    // mold's lines start so, and a member of an archive is in parentheses.
    line.consume_front("trace: ");
    files.insert(line.ends_with(")") ? line.rsplit('(').first : line);
  }
  return {files.begin(), files.end()};
}

Command LinkCommand::onTrial(StringRef object, StringRef output, bool emitsRelocations) const {
  auto strips = [](StringRef word) { return word == "-s" || word == "--strip-all"; };
  Command link{given_.program, {}, {{linkIsHandledVariable, "1"}}};
  std::vector<std::string> &kept = link.arguments;
  for (StringRef word : arguments_) {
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
  setOptionValue(kept, "-o", output);
  addObject(kept, object);
  kept.push_back(forLinker("--trace"));
  if (emitsRelocations)
    kept.push_back(forLinker("--emit-relocs"));
  return link;
}

/// As one word of a response file.
static std::string escaped(StringRef word) {
  std::string text;
  for (char c : word)
    text.append(!llvm::isAlnum(c), '\\').push_back(c);
  return text;
}

Expected<Command> withArgumentsInFile(Command command, const TemporaryDirectory &directory) {
  auto words =
      directory.write("arguments", llvm::join(llvm::map_range(command.arguments, escaped), "\n"));
  if (!words)
    return words.takeError();
  command.arguments = {"@" + *words};
  return command;
}

} // namespace ptxopt
