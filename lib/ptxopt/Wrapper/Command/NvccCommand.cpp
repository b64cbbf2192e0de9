#include "ptxopt/Wrapper/Command/NvccCommand.h"

#include "ptxopt/Driver/Assemble/PtxasOptions.h"
#include "ptxopt/Toolchain/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace ptxopt {

/// Options whose value may be the next word. For one that is missing here, that word passes for
/// an input, which does no harm unless it ends in `.ptx`.
static bool takesValue(StringRef name) {
  static constexpr llvm::StringLiteral names =
      " -o --output-file -include --pre-include -l --library -D --define-macro -U --undefine-macro"
      " -I --include-path -isystem --system-include -L --library-path -odir --output-directory"
      " -ccbin --compiler-bindir -x --x -MF --dependency-output -MT --dependency-target-name"
      " -Xcompiler --compiler-options -Xlinker --linker-options -Xarchive --archive-options"
      " -Xptxas --ptxas-options -Xnvlink --nvlink-options -Xcudafe -Xcicc -Xfatbin"
      " -keep-dir --keep-dir -time --time -run-args --run-args -optf --options-file"
      " -arch --gpu-architecture -code --gpu-code -gencode --generate-code"
      " -rdc --relocatable-device-code -std --std ";
  return names.contains((" " + name + " ").str());
}

NvccCommand::NvccCommand(ArrayRef<std::string> arguments) {
  auto addVariable = [&](const char *name) {
    addSource(Origin::Variable, name, splitWords(std::getenv(name)), 0);
  };
  addVariable("NVCC_PREPEND_FLAGS");
  addSource(Origin::Arguments, {}, arguments, 0);
  addVariable("NVCC_APPEND_FLAGS");
  for (const Option &option : options_)
    if (option.name == "-Xptxas" || option.name == "--ptxas-options")
      takePassFlags(option);
    else if (option.name == "-pass" || option.name == "--pass")
      takeBarePassFlag(option);
  passFlags_.addFromEnvironment();
}

void NvccCommand::takeBarePassFlag(const Option &option) {
  passFlags_.take("-pass=" + value(option));
  sources_[option.source].words[option.word].isRemoved = true;
  sources_[option.source].isEdited = true;
}

size_t NvccCommand::addSource(Origin origin, StringRef name, ArrayRef<std::string> words,
                              unsigned depth) {
  size_t source = sources_.size();
  sources_.push_back({origin, name.str()});
  for (const std::string &word : words)
    sources_.back().words.push_back({word});

  for (size_t index = 0; index < words.size(); ++index) {
    StringRef raw = words[index];
    std::string text = origin == Origin::Arguments ? raw.str() : withoutQuotes(raw);
    Option option{{}, source, index, index, 0};
    if (StringRef(text).starts_with("-")) {
      option.name = StringRef(text).split('=').first;
      option.valueOffset = raw.contains('=') ? raw.find('=') + 1 : raw.size();
      if (takesValue(text) && index + 1 < words.size()) {
        option.valueWord = ++index;
        option.valueOffset = 0;
      } else if (!takesValue(option.name) && text.size() > 2 &&
                 StringRef("lLIDUO").contains(text[1]) &&
                 !llvm::is_contained({"-lib", "-lineinfo", "-link", "-lto", "-ltoir"},
                                     StringRef(text))) {
        option.name = text.substr(0, 2);
        option.valueOffset = raw.find('-') + 2;
      }
    }
    options_.push_back(option);
    if (option.name == "-optf" || option.name == "--options-file")
      readOptionsFiles(option, depth);
  }
  return source;
}

void NvccCommand::readOptionsFiles(const Option &option, unsigned depth) {
  std::string list = value(option);
  std::vector<size_t> files;
  for (StringRef path : llvm::split(list, ',')) {
    auto file = llvm::MemoryBuffer::getFile(path);
    if (!file || depth == deepestOptionsFile)
      return;
    files.push_back(addSource(Origin::File, path, splitWords((*file)->getBuffer()), depth + 1));
  }
  sources_[option.source].words[option.valueWord].files = std::move(files);
}

/// nvcc splits the value at commas and its shell at blanks. A quote may span several pieces, so
/// one that a removed piece leaves open stays.
void NvccCommand::takePassFlags(const Option &option) {
  std::string kept, openQuote;
  bool tookAny = false, keptAny = false;
  StringRef separator;
  for (StringRef rest = rawValue(option); !rest.empty();) {
    StringRef piece = rest.take_until([](char c) { return c == ',' || llvm::isSpace(c); });
    std::string word = withoutQuotes(piece);
    llvm::erase(word, '\'');
    bool continuesList = passFlags_.isInList() && !word.empty() && word.front() != '-';
    if (continuesList)
      passFlags_.continueList(word);
    if (continuesList || (!word.empty() && passFlags_.take(word))) {
      tookAny = true;
      if (piece.count('"') % 2)
        openQuote = !openQuote.empty() ? "" : piece.contains("\\\"") ? "\\\"" : "\"";
    } else if (!word.empty() || !piece.empty()) {
      kept += ((keptAny ? separator : "") + std::exchange(openQuote, {}) + piece).str();
      keptAny |= !word.empty();
      if (!word.empty())
        ptxasOptions_.push_back(word);
    }
    rest = rest.drop_front(piece.size());
    separator = rest.take_front();
    rest = rest.drop_front(separator.size());
  }
  if (!tookAny)
    return;
  setRawValue(option, kept + openQuote);
  for (size_t word : {option.word, option.valueWord})
    sources_[option.source].words[word].isRemoved = !keptAny;
}

StringRef NvccCommand::rawValue(const Option &option) const {
  return StringRef(sources_[option.source].words[option.valueWord].raw).substr(option.valueOffset);
}

std::string NvccCommand::value(const Option &option) const {
  StringRef raw = rawValue(option);
  return sources_[option.source].origin == Origin::Arguments ? raw.str() : withoutQuotes(raw);
}

void NvccCommand::setRawValue(const Option &option, StringRef raw) {
  Source &source = sources_[option.source];
  source.words[option.valueWord].raw.replace(option.valueOffset, std::string::npos, raw.str());
  source.isEdited = true;
}

/// `text` as the end of a word that starts with `head`, where words are read from text.
static std::string quotedAfter(StringRef head, StringRef text) {
  if (head.count('"') % 2)
    return (text + "\"").str();
  return text.find_first_of(" \t\n") == StringRef::npos ? text.str() : ("\"" + text + "\"").str();
}

void NvccCommand::setValue(const Option &option, StringRef value) {
  const Source &source = sources_[option.source];
  StringRef head = StringRef(source.words[option.valueWord].raw).take_front(option.valueOffset);
  setRawValue(option, source.origin == Origin::Arguments ? value.str() : quotedAfter(head, value));
}

void NvccCommand::setValue(StringRef shortName, StringRef longName, StringRef value) {
  for (const Option &option : options_)
    if (option.name == shortName || option.name == longName)
      setValue(option, value);
}

void NvccCommand::replaceInput(StringRef input, StringRef replacement) {
  for (const Option &option : options_)
    if (option.name.empty() && value(option) == input)
      setValue(option, replacement);
}

bool NvccCommand::has(StringRef shortName, StringRef longName) const {
  return llvm::any_of(options_, [&](const Option &option) {
    return option.name == shortName || option.name == longName;
  });
}

std::vector<std::string> NvccCommand::values(StringRef shortName, StringRef longName) const {
  std::vector<std::string> values;
  for (const Option &option : options_)
    if (option.name == shortName || option.name == longName)
      for (std::string list = value(option); StringRef element : llvm::split(list, ','))
        values.push_back(element.str());
  return values;
}

std::vector<std::string> NvccCommand::ptxasOptionsForCode() const {
  std::vector<std::string> options = ptxasOptions_;
  if (std::vector<std::string> counts = values("-maxrregcount", "--maxrregcount"); !counts.empty())
    options.push_back("-maxrregcount=" + counts.back());
  if (std::vector<std::string> fuses = values("-fmad", "--fmad");
      !fuses.empty() && fuses.back() == "false")
    options.insert(options.end(), {"--fmad", "false"});
  if (has("-G", "--device-debug"))
    options.emplace_back("-g");
  else if (has("-lineinfo", "--generate-line-info"))
    options.emplace_back("--generate-line-info");
  if (has("-w", "--disable-warnings"))
    options.emplace_back("-w");
  return options;
}

std::vector<std::string> NvccCommand::architecturePairs() const {
  std::vector<std::string> words = values("-arch", "--gpu-architecture"), pairs;
  llvm::append_range(words, values("-code", "--gpu-code"));
  llvm::append_range(words, values("-gencode", "--generate-code"));
  std::string source;
  for (StringRef word : words) {
    bool isCode = !word.consume_front("arch=") && !source.empty();
    word.consume_front("code=");
    word = word.trim("[]\"\\");
    if (!isCode && word.consume_front("compute_"))
      source = ("sm_" + word).str();
    else if (isCode && word.starts_with("sm_"))
      pairs.push_back(source + "=" + word.str());
  }
  return pairs;
}

std::vector<std::string> NvccCommand::inputs() const {
  std::vector<std::string> inputs;
  for (const Option &option : options_)
    if (option.name.empty())
      inputs.push_back(value(option));
  return inputs;
}

std::vector<std::string> NvccCommand::outputs() const {
  std::vector<std::string> outputs = values("-o", "--output-file");
  if (!outputs.empty())
    return outputs;
  if (links())
    return {"a.out"};
  std::vector<std::string> folder = values("-odir", "--output-directory");
  for (const std::string &input : inputs())
    outputs.push_back(
        ((folder.empty() ? "." : folder.back()) + "/" + llvm::sys::path::stem(input) + ".o").str());
  return outputs;
}

bool NvccCommand::hasDeviceSource() const {
  return llvm::is_contained(values("-x", "--x"), "cu") ||
         llvm::any_of(inputs(), [](StringRef input) {
           return input.ends_with(".cu") || input.ends_with(".cup") || input.ends_with(".ptx");
         });
}

bool NvccCommand::compilesDeviceCode() const {
  return !has("-E", "--preprocess") && !has("-M", "--generate-dependencies") &&
         !has("-MM", "--generate-nonsystem-dependencies") && !has("-V", "--version") &&
         !has("-h", "--help") && !has("-clean", "--clean-targets") &&
         !has("-fdevice-syntax-only", "--fdevice-syntax-only");
}

bool NvccCommand::compilesHostCode() const {
  return compilesDeviceCode() && !has("-ptx", "--ptx") && !has("-cubin", "--cubin") &&
         !has("-fatbin", "--fatbin") && !has("-cuda", "--cuda");
}

bool NvccCommand::links() const {
  if (has("-dlink", "--device-link"))
    return true;
  return compilesHostCode() && !has("-c", "--compile") && !has("-dc", "--device-c") &&
         !has("-dw", "--device-w") && !has("-lib", "--lib");
}

bool NvccCommand::isRelocatable() const {
  std::vector<std::string> given = values("-rdc", "--relocatable-device-code");
  return has("-dc", "--device-c") || has("-dlto", "--dlink-time-opt") || has("-lto", "--lto") ||
         (!given.empty() && given.back() == "true") || ptxopt::isRelocatable(ptxasOptions_);
}

bool NvccCommand::isWholeProgram() const {
  return !isRelocatable() && !isExtensible() && !has("-astoolspatch", "--compile-as-tools-patch") &&
         ptxopt::isWholeProgram(ptxasOptions_);
}

std::string NvccCommand::optionThatSkipsPtx() const {
  for (const Option &option : options_) {
    StringRef name = StringRef(option.name).ltrim('-');
    if (name == "ltoir" || name == "optix-ir")
      return option.name;
    // LTO IR gets its passes at the device link, which knows them from the unit's object.
    bool namesLto =
        llvm::is_contained({"dlto", "dlink-time-opt", "lto"}, name) ||
        (llvm::is_contained(
             {"arch", "gpu-architecture", "code", "gpu-code", "gencode", "generate-code"}, name) &&
         rawValue(option).contains("lto_"));
    if (namesLto && has("-fatbin", "--fatbin") && !links())
      return option.name + " and -fatbin";
  }
  return {};
}

std::vector<std::string> NvccCommand::hostLinkArguments() const {
  std::vector<std::string> words = inputs();
  for (const std::string &library : values("-l", "--library"))
    words.push_back("-l" + library);
  for (const std::string &directory : values("-L", "--library-path"))
    words.push_back("-L" + directory);
  for (const std::string &list : values("-Xlinker", "--linker-options"))
    for (const std::string &word : splitWords(list))
      words.insert(words.end(), {"-Xlinker", withoutQuotes(word)});
  for (const std::string &list : values("-Xcompiler", "--compiler-options"))
    llvm::transform(splitWords(list), std::back_inserter(words), withoutQuotes);
  return words;
}

bool NvccCommand::isEdited(const Source &source) const {
  return source.isEdited || llvm::any_of(source.words, [&](const Word &word) {
           return llvm::any_of(word.files, [&](size_t file) { return isEdited(sources_[file]); });
         });
}

Expected<std::vector<std::string>> NvccCommand::render(const Source &source,
                                                       const TemporaryDirectory &directory) const {
  std::vector<std::string> words;
  for (const Word &word : source.words) {
    if (word.isRemoved)
      continue;
    words.push_back(word.raw);
    if (llvm::none_of(word.files, [&](size_t file) { return isEdited(sources_[file]); }))
      continue;
    std::vector<std::string> paths;
    for (size_t file : word.files) {
      auto content = render(sources_[file], directory);
      if (!content)
        return content.takeError();
      if (Error error = directory.write("options-" + Twine(file), llvm::join(*content, "\n"))
                            .moveInto(paths.emplace_back()))
        return error;
    }
    StringRef raw = word.raw;
    StringRef head = raw.ltrim('"').starts_with("-") ? raw.take_front(raw.find('=') + 1) : "";
    std::string list = llvm::join(paths, ",");
    words.back() =
        head.str() + (source.origin == Origin::Arguments ? list : quotedAfter(head, list));
  }
  return words;
}

Expected<Command> NvccCommand::render(const TemporaryDirectory &directory) const {
  Command command;
  for (const Source &source : sources_) {
    if (source.origin == Origin::File)
      continue;
    auto words = render(source, directory);
    if (!words)
      return words.takeError();
    if (source.origin == Origin::Arguments)
      command.arguments = std::move(*words);
    else if (isEdited(source))
      command.environment.emplace_back(source.name, llvm::join(*words, " "));
  }
  return command;
}

} // namespace ptxopt
