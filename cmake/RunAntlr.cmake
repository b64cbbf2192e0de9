# Generates the lexer, the parser and the list of token kinds.
# Arguments: ANTLR (the program), GRAMMAR and OUTPUT (folders).

execute_process(
  COMMAND ${ANTLR} -Dlanguage=Cpp -Werror -no-listener -no-visitor -package ptxopt::parse
          -o ${OUTPUT} PtxLexer.g4 PtxParser.g4
  WORKING_DIRECTORY ${GRAMMAR}
  COMMAND_ERROR_IS_FATAL ANY)

file(STRINGS ${OUTPUT}/PtxParser.cpp predictions REGEX "adaptivePredict")
if(predictions)
  file(REMOVE ${OUTPUT}/PtxParser.cpp)
  message(FATAL_ERROR "PtxParser.g4 is no longer LL(1):\n${predictions}")
endif()

# The builders name token kinds without including ANTLR's headers.
file(STRINGS ${OUTPUT}/PtxLexer.tokens kinds REGEX "^[A-Z0-9_]+=")
list(JOIN kinds ",\n" kinds)
file(WRITE ${OUTPUT}/TokenKinds.inc "${kinds}\n")
