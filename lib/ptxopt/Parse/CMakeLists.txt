find_program(PTXOPT_ANTLR NAMES antlr4 antlr REQUIRED)

set(grammar ${PROJECT_SOURCE_DIR}/grammar)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_custom_command(
  OUTPUT ${generated}/PtxLexer.cpp ${generated}/PtxLexer.h
         ${generated}/PtxParser.cpp ${generated}/PtxParser.h ${generated}/TokenKinds.inc
  COMMAND ${CMAKE_COMMAND} -DANTLR=${PTXOPT_ANTLR} -DGRAMMAR=${grammar} -DOUTPUT=${generated}
          -P ${PROJECT_SOURCE_DIR}/cmake/RunAntlr.cmake
  DEPENDS ${grammar}/PtxLexer.g4 ${grammar}/PtxParser.g4 ${PROJECT_SOURCE_DIR}/cmake/RunAntlr.cmake
  COMMENT "Generating the PTX lexer and parser"
  VERBATIM)
set_source_files_properties(${generated}/PtxLexer.cpp ${generated}/PtxParser.cpp
  PROPERTIES COMPILE_OPTIONS -w)

add_executable(ptxopt-tabulate-lexer TabulateLexer.cpp ${generated}/PtxLexer.cpp)
target_include_directories(ptxopt-tabulate-lexer SYSTEM PRIVATE ${generated})
target_link_libraries(ptxopt-tabulate-lexer PRIVATE deps::antlr Threads::Threads)
target_link_options(ptxopt-tabulate-lexer PRIVATE -static-libstdc++ -static-libgcc)
ptxopt_set_warnings(ptxopt-tabulate-lexer)

add_custom_command(
  OUTPUT ${generated}/LexerTable.inc
  COMMAND ptxopt-tabulate-lexer ${generated}/LexerTable.inc
  DEPENDS ptxopt-tabulate-lexer
  VERBATIM)
add_custom_target(ptxopt-grammar DEPENDS ${generated}/LexerTable.inc)
add_dependencies(ptxopt-generated ptxopt-grammar)

ptxopt_add_layer(Parse
  SOURCES
    BodyBuilder.cpp
    ConstantExpression.cpp
    DeclarationBuilder.cpp
    Encoding.cpp
    ModuleBuilder.cpp
    OperandBuilder.cpp
    Parser.cpp
    ParserBase.cpp
    Scanner.cpp
    Scopes.cpp
    ${generated}/PtxParser.cpp
  USES IR
  LINKS deps::antlr)
target_include_directories(ptxoptParse SYSTEM PRIVATE ${generated})
add_dependencies(ptxoptParse ptxopt-grammar)
