// The syntax of PTX. It knows no opcodes, and builds the IR as it goes.
//
// The grammar must stay LL(1), which the build checks. Rules have no labels and
// no return values, because ParserBase makes no contexts: an action reads the
// token just matched with last(), and operands pass through a stack.
parser grammar PtxParser;

options {
  tokenVocab = PtxLexer;
  superClass = ParserBase;
}

@header {
#include "ptxopt/Parse/ParserBase.h"
}

module
  : '.version' DECIMAL_FLOAT { top().version(last()); }
    target
    (target | addressSize | file | section | pragma { top().pragma(); } | alias
     | (DEBUG_TEXT | IR_SOURCES) { top().debugText(last()); } | declaration | functionTail)*
    EOF { top().finish(); }
  ;

target
  : '.target' NAME { ops().word(last()); } (',' NAME { ops().word(last()); })* { top().target(); }
  ;

addressSize : '.address_size' INTEGER { top().addressSize(last()); };

file
  : '.file' integer STRING { ops().word(last()); } (',' integer)* { top().file(); }
  ;

pragma
  : '.pragma' STRING { ops().word(last()); } (',' STRING { ops().word(last()); })* ';'
  ;

alias : '.alias' reference ',' reference { top().alias(); } ';';

// Debug sections

section
  : '.section' (WORD | NAME) { top().beginSection(last()); }
    '{' (sectionLabel | sectionLine)* '}' { top().endSection(); }
  ;

sectionLabel : NAME { top().sectionLabel(last()); } ':';

sectionLine : WORD { top().sectionLine(last()); } sectionValue (',' sectionValue)*;

sectionValue
  : (WORD { ops().word(last()); } offset? | expression) { top().sectionValue(); }
  ;

// Declarations

declaration
  : { top().beginDeclaration(next()); } linkage?
    (variables { top().addVariables(); } | functionHead { top().openFunction(); })
  ;

linkage : LINKAGE { decls().linkage(last()); };

variables : variableType declarator (',' declarator)* ';';

variableType
  : (alignment | attributes)* SPACE { decls().qualifier(last()); }
    (alignment | attributes | (SPACE | WORD) { decls().qualifier(last()); })*
  ;

alignment : '.align' INTEGER { decls().alignment(last()); };

attributes : '.attribute' '(' attribute (',' attribute)* ')';

attribute
  : WORD { ops().word(last()); } ('(' integer (',' integer)* ')')? { decls().attribute(); }
  ;

declarator
  : NAME { decls().name(last()); }
    ('<' INTEGER { decls().range(last()); } '>' | dimension*)
    ('=' { decls().beginInitializer(); } initializer)? { decls().endVariable(); }
  ;

dimension : '[' expression? ']' { decls().dimension(last()); };

initializer
  : '{' { decls().openList(); } (initializer (',' initializer)*)? '}' { decls().closeList(); }
  | expression ('=' expression { ops().assignment(); })? { decls().initialValue(); }
  ;

functionHead
  : ('.entry' { decls().kernel(); } | '.func') attributes* { decls().endFunctionAttributes(); }
    signature
  ;

signature
  : parameters? (NAME | '_') { decls().signatureName(last()); } parameters?
  ;

parameters : '(' (parameter (',' parameter)*)? ')';

parameter
  : { decls().beginParameter(next()); }
    variableType (NAME | '_') { decls().name(last()); } dimension* { decls().endParameter(); }
  | '...' { decls().ellipsis(); }
  ;

functionDirective
  : WORD { decls().beginDirective(last()); } (directiveValue (',' directiveValue)*)?
    { decls().endDirective(); }
  ;
directiveValue : integer | STRING { ops().word(last()); };

// What may follow a function's head. These stand at the top level because old PTX
// ends a declaration with nothing at all, which no LL(1) rule can tell from a `.pragma`.
functionTail
  : { top().needOpenFunction(next()); }
    (functionDirective
     | ';' { top().closeFunction(); }
     | '{' { top().beginBody(); } statement* '}' { top().endBody(); })
  ;

// Function bodies

statement
  : NAME { body().begin(last()); }
    (':' (prototype | callTargets | branchTargets | { body().label(); }) | instruction)
  | DOTTED_NAME { body().begin(last()); } instruction
  | guard (NAME | DOTTED_NAME) { body().begin(last()); } instruction
  | '{' { body().openScope(last()); } statement* '}' { body().closeScope(last()); }
  | { decls().begin(next()); } linkage?
    (variables { body().addVariables(); }
     | functionHead functionDirective* ';' { top().declareFunction(); })
  | loc
  | pragma { body().pragma(last()); }
  | DEBUG_TEXT { body().debugText(last()); }
  | '.target' { body().begin(last()); } NAME (',' NAME)* { body().target(last()); }
  ;

guard : '@' (reference | '!' reference { ops().unary(NOT); }) { body().guard(); };

instruction
  : ((WORD | SPACE | LINKAGE | ALIAS) { body().modifier(last()); })* { body().endMnemonic(); }
    (operand (',' operand)*)? ';' { body().endInstruction(); }
  ;

prototype
  : '.callprototype' { decls().begin(last()); } signature functionDirective* ';'
    { body().prototype(); }
  ;

callTargets : '.calltargets' reference (',' reference)* ';' { body().callTargets(); };

branchTargets : '.branchtargets' branchTarget (',' branchTarget)* ';' { body().branchTargets(); };

branchTarget
  : NAME { body().branchTarget(last()); } ('<' INTEGER { body().branchTargetRange(last()); } '>')?
  ;

loc
  : '.loc' { body().begin(last()); } position
    (',' NAME { body().keyword(last(), "function_name"); }
     (NAME | WORD) { ops().debugName(last()); } offset?
     ',' NAME { body().keyword(last(), "inlined_at"); } position)?
    { body().loc(); }
  ;

position : integer integer integer;

// Operands

operand
  : expression selector?
  | '[' { ops().open(); } operand (',' operand)* ']' { ops().closeBrackets(); } selector?
  | '{' { ops().open(); } operand (',' operand)* '}' { ops().closeVector(); }
    ('|' reference { ops().pair(); })?
  ;

selector : WORD { ops().select(last()); };

// The builder applies C's precedence, so that a simple operand passes through few rules.
expression
  : unary
    ({ ops().beginChain(); } binaryOperator unary (binaryOperator unary)* { ops().endChain(); })?
    ('?' expression ':' expression { ops().conditional(); })?
  ;

binaryOperator
  : ('*' | '/' | '%' | '+' | '-' | '<<' | '>>' | '<' | '>' | '<=' | '>=' | '==' | '!='
     | '&' | '^' | '|' | '&&' | '||') { ops().binaryOperator(last()); }
  ;

unary
  : NAME
    ({ ops().reference(last()); } ('[' expression ']' { ops().index(); })?
     | { ops().needGeneric(last()); } '(' expression ')' { ops().generic(); })
  | DOTTED_NAME { ops().dottedReference(last()); }
  | integer ('(' expression ')' { ops().byteMask(); })?
  | FLOAT32_BITS { ops().floatBits(last()); }
  | FLOAT64_BITS { ops().floatBits(last()); }
  | DECIMAL_FLOAT { ops().decimalFloat(last()); }
  | '_' { ops().sink(last()); }
  | '+' unary { ops().unary(PLUS); }
  | '-' unary { ops().unary(MINUS); }
  | '!' unary { ops().unary(NOT); }
  | '~' unary { ops().unary(TILDE); }
  | '('
    (WORD { ops().word(last()); } ')' unary { ops().cast(); }
     | { ops().open(); } (expression (',' expression)*)? ')' { ops().closeParentheses(); })
  ;

offset : '+' integer { ops().addOffset(); };

integer : INTEGER { ops().integer(last()); };

reference : NAME { ops().reference(last()); };
