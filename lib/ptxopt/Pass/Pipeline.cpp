#include "ptxopt/Pass/Pipeline.h"

namespace ptxopt {

/// Splits at each `separator` that is outside all brackets, so that a value can be
/// a C++ name such as `ns::f<int, 2>(float)`. A double colon does not separate.
static Expected<SmallVector<StringRef>> splitOutsideBrackets(StringRef text, char separator) {
  SmallVector<StringRef> parts;
  size_t start = 0;
  int depth = 0;
  for (size_t index = 0; index < text.size() && depth >= 0; ++index) {
    char c = text[index];
    if (c == '\\' || text.substr(index).starts_with("::")) {
      ++index;
    } else if (StringRef("<([{").contains(c)) {
      ++depth;
    } else if (StringRef(">)]}").contains(c)) {
      --depth;
    } else if (c == separator && !depth) {
      parts.push_back(text.slice(start, index).trim());
      start = index + 1;
    }
  }
  if (depth)
    return makeUsageError("unbalanced brackets in '" + text + "'");
  parts.push_back(text.drop_front(start).trim());
  return parts;
}

static Expected<Pipeline::Step> parseStep(StringRef text, const PassRegistry &registry) {
  StringRef name = text.substr(0, text.find_first_of("<:"));
  auto info = registry.find(name);
  if (!info)
    return info.takeError();
  Pipeline::Step step{&*info, {}};

  StringRef rest = text.drop_front(name.size());
  char separator = rest.consume_front(":") ? ':' : ';';
  if (separator == ';' && rest.consume_front("<") && !rest.consume_back(">"))
    return makeUsageError("expected ',' after the options of '" + name + "'");
  auto options = splitOutsideBrackets(rest, separator);
  if (!options)
    return options.takeError();
  for (StringRef option : *options) {
    auto [key, value] = option.split('=');
    if (!option.empty())
      step.options.push_back(
          {key.str(), option.contains('=') ? std::optional(value.str()) : std::nullopt});
  }
  if (auto pass = step.create(); !pass)
    return pass.takeError();
  return step;
}

Expected<std::unique_ptr<Pass>> Pipeline::Step::create() const {
  PassOptions given(info->name, options);
  std::unique_ptr<Pass> pass = info->create(given);
  if (Error error = given.finish())
    return error;
  return pass;
}

std::string Pipeline::Step::text() const {
  std::string text = info->name + "<";
  for (const PassOptions::Option &option : options)
    text += option.key + (option.value ? "=" + *option.value : "") + ";";
  return text + ">";
}

Expected<Pipeline> Pipeline::parse(StringRef text, const PassRegistry &registry) {
  Pipeline pipeline;
  pipeline.text_ = text.str();
  pipeline.registry_ = &registry;
  auto parts = splitOutsideBrackets(text, ',');
  if (!parts)
    return parts.takeError();
  for (StringRef part : *parts) {
    if (part.empty())
      return makeUsageError("the pipeline '" + text + "' has an empty pass name");
    auto step = parseStep(part, registry);
    if (!step)
      return step.takeError();
    pipeline.needs_.merge(step->info->needs);
    pipeline.steps_.push_back(std::move(*step));
  }
  return pipeline;
}

bool Pipeline::mayChangeModule() const {
  return llvm::any_of(steps_, [](const Step &step) { return !step.info->isReport; });
}

bool Pipeline::contains(StringRef pass) const {
  return llvm::any_of(steps_, [&](const Step &step) { return step.info->name == pass; });
}

} // namespace ptxopt
