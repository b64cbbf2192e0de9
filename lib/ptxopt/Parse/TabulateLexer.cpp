// A build-time tool that writes the lexer's whole automaton as a C++ table.
//
// ANTLR's lexer builds its DFA lazily, and takes a lock and a hash look-up for
// each character. Running its simulator over every state and byte here gives the
// same tokens from a constant table, at no cost in start-up time.

#include "PtxLexer.h"

#include <fstream>
#include <iostream>
#include <map>

namespace {

using antlr4::dfa::DFAState;

class Tabulator : public antlr4::atn::LexerATNSimulator {
public:
  Tabulator(antlr4::Lexer &lexer, std::vector<antlr4::dfa::DFA> &dfa,
            antlr4::atn::PredictionContextCache &cache)
      : LexerATNSimulator(&lexer, lexer.getATN(), dfa, cache), input_(lexer.getInputStream()) {}

  void write(std::ostream &os) {
    // State 0 has no way out, and state 1 is the start.
    number(ERROR.get());
    number(addDFAState(computeStartState(input_, atn.modeToStartState[0]).release(), false));

    os << "constexpr uint16_t transitions[][256] = {\n{},\n";
    for (size_t state = 1; state != states_.size(); ++state) {
      os << '{';
      for (size_t byte = 0; byte != 256; ++byte)
        os << number(computeTargetState(input_, states_[state], byte)) << ',';
      os << "},\n";
    }
    os << "};\nconstexpr uint8_t accepted[] = {\n";
    for (const DFAState *state : states_) {
      if (!state->isAcceptState)
        os << "noToken,\n";
      else if (state->lexerActionExecutor) // The grammar's only action is `skip`.
        os << "skippedToken,\n";
      else
        os << state->prediction << ",\n";
    }
    os << "};\n";
  }

private:
  size_t number(DFAState *state) {
    auto [entry, isNew] = numbers_.emplace(state, states_.size());
    if (isNew)
      states_.push_back(state);
    return entry->second;
  }

  antlr4::CharStream *input_;
  std::vector<DFAState *> states_;
  std::map<DFAState *, size_t> numbers_;
};

} // namespace

int main(int argc, char **argv) {
  if (argc != 2) {
    std::cerr << "usage: ptxopt-tabulate-lexer OUTPUT\n";
    return 2;
  }
  antlr4::ANTLRInputStream input;
  ptxopt::parse::PtxLexer lexer(&input);
  std::vector<antlr4::dfa::DFA> dfa;
  dfa.emplace_back(lexer.getATN().getDecisionState(0), 0);
  antlr4::atn::PredictionContextCache cache;

  std::ofstream os(argv[1]);
  Tabulator(lexer, dfa, cache).write(os);
  os.close();
  return os ? 0 : 1;
}
