#include "ptxopt/Parse/ParserBase.h"

#include "ptxopt/Parse/Parser.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt::parse {

void ParserBase::start(StringRef text, ModuleBuilder &builder) {
  // A level of nesting takes one or two rules, and a few more lead to the first.
  maxRuleDepth_ = 2 * maxNesting + 16;
  builder_ = &builder;
  scanner_ = Scanner(text);
  last_ = {token::END, text.take_front(0)};
  next_ = scanner_.scan();
}

static std::string describe(size_t kind, const antlr4::dfa::Vocabulary &vocabulary) {
  switch (kind) {
  case token::NAME:
  case token::DOTTED_NAME:
  case token::SINK:
    return "a name";
  case token::INTEGER:
    return "an integer";
  case token::DECIMAL_FLOAT:
    return "a version such as 9.0";
  case token::STRING:
    return "a string";
  case token::SPACE:
    return "a state space";
  case token::WORD:
    return "a word that starts with a dot";
  default:
    return vocabulary.getDisplayName(kind);
  }
}

std::string ParserBase::describeExpected() {
  const antlr4::atn::ATN &atn = getATN();
  antlr4::misc::IntervalSet expected = atn.nextTokens(atn.states[getState()]);
  for (auto caller = callers_.rbegin();
       expected.contains(antlr4::Token::EPSILON) && caller + 1 < callers_.rend(); ++caller) {
    const auto &call =
        static_cast<const antlr4::atn::RuleTransition &>(*atn.states[*caller]->transitions[0]);
    expected.remove(antlr4::Token::EPSILON);
    expected.addAll(atn.nextTokens(call.followState));
  }

  if (expected.contains(antlr4::Token::EOF))
    return "a directive";
  if (expected.contains(size_t(token::AT)))
    return "a statement";
  if (expected.contains(size_t(token::FLOAT32_BITS)))
    return "a value";
  // An operand could go on in many ways, but the likely fault is in what ends it.
  if (expected.contains(size_t(token::STAR))) {
    antlr4::misc::IntervalSet ends;
    for (ssize_t kind : {token::COMMA, token::SEMICOLON, token::COLON, token::RIGHT_PAREN,
                         token::RIGHT_BRACKET, token::RIGHT_BRACE})
      if (expected.contains(kind))
        ends.add(kind);
    expected = ends;
  }
  std::vector<std::string> choices;
  for (ssize_t kind : expected.toList())
    if (std::string choice = describe(kind, getVocabulary()); !llvm::is_contained(choices, choice))
      choices.push_back(choice);
  if (choices.empty())
    return "a value";
  std::string final = choices.back();
  choices.pop_back();
  return choices.empty() ? final : llvm::join(choices, ", ") + " or " + final;
}

ParseError ParserBase::syntaxError() {
  const char *position = next_.text.begin();
  switch (next_.kind) {
  case token::OPEN_COMMENT:
    return {position, "this comment is never closed"};
  case token::OPEN_STRING:
    return {position, "this string is never closed"};
  case token::PREPROCESSOR:
    return {position,
            "'" + next_.text.str() + "' needs the C preprocessor; run cpp on the file first"};
  case token::END:
    return {last_.text.end(), "expected " + describeExpected() + ", but the file ends"};
  default:
    return {position,
            "expected " + describeExpected() + ", found '" + next_.text.take_front(60).str() + "'"};
  }
}

void ParserBase::failAtNextToken() { throw syntaxError(); }

void ParserBase::failTooDeep() {
  fail(next_, "nesting is deeper than " + Twine(maxNesting) + " levels");
}

} // namespace ptxopt::parse
