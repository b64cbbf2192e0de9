// The tokens of PTX. Opcodes, modifiers and types are not reserved, so new ones pass through.
lexer grammar PtxLexer;

VERSION        : '.version';
TARGET         : '.target';
ADDRESS_SIZE   : '.address_size';
SOURCE_FILE    : '.file';
LOC            : '.loc';
SECTION        : '.section';
PRAGMA         : '.pragma';
ALIAS          : '.alias';
ENTRY          : '.entry';
FUNC           : '.func';
CALL_PROTOTYPE : '.callprototype';
CALL_TARGETS   : '.calltargets';
BRANCH_TARGETS : '.branchtargets';
ALIGN          : '.align';
ATTRIBUTE      : '.attribute';
LINKAGE        : '.extern' | '.visible' | '.weak' | '.common';
SPACE          : '.reg' | '.sreg' | '.const' | '.global' | '.local' | '.param' | '.shared' | '.tex'
               | ConstantBank;

FLOAT32_BITS   : '0' [fF] Hex8;
FLOAT64_BITS   : '0' [dD] Hex8 Hex8;
DECIMAL_FLOAT  : (Digit+ '.' Digit* | '.' Digit+) Exponent? | Digit+ Exponent;
INTEGER        : ('0' [xX] Hex+ | '0' [bB] [01]+ | Digit+) 'U'? | 'WARP_SZ';
// A backslash does not escape a quote.
STRING         : '"' ~["]* '"';

SINK           : '_';
NAME           : Name;
// An opcode with its modifiers, or a register with its component: `ld.global.u32`, `%tid.x`.
DOTTED_NAME    : Name (Word | ConstantBank)+;
WORD           : Word;

ELLIPSIS       : '...';
COMMA          : ',';
SEMICOLON      : ';';
COLON          : ':';
AT             : '@';
ASSIGN         : '=';
QUESTION       : '?';
LEFT_PAREN     : '(';
RIGHT_PAREN    : ')';
LEFT_BRACKET   : '[';
RIGHT_BRACKET  : ']';
LEFT_BRACE     : '{';
RIGHT_BRACE    : '}';
NOT            : '!';
TILDE          : '~';
PLUS           : '+';
MINUS          : '-';
STAR           : '*';
SLASH          : '/';
PERCENT        : '%';
SHIFT_LEFT     : '<<';
SHIFT_RIGHT    : '>>';
LESS           : '<';
GREATER        : '>';
LESS_EQUAL     : '<=';
GREATER_EQUAL  : '>=';
EQUAL          : '==';
NOT_EQUAL      : '!=';
AMPERSAND      : '&';
CARET          : '^';
BAR            : '|';
AND            : '&&';
OR             : '||';

// Debug information that is passed on as text: that before PTX 2.0, and the places in a compiler's
// own IR, whose text may hold anything.
DEBUG_TEXT     : '@@DWARF' ~[\r\n]*
               | '.loc_intermediate' (Blank+ Digit+)+;
IR_SOURCES     : '.nv_intermediate_source_section' Blank* '{' Blank*
                 ('.code_block' IrBlock Blank*)* '}';

BLANKS         : [ \t\r\n\f\u000B]+ -> skip;
LINE_COMMENT   : '//' ~[\n]* -> skip;
BLOCK_COMMENT  : CommentBody '*'+ '/' -> skip;
LINE_MARKER    : '#' [ \t]* 'line'? [ \t]* Digit+ [ \t]* STRING [ \t0-9]* -> skip;

// These match no parser rule. They exist so that the message can name the cause.
OPEN_COMMENT   : CommentBody;
OPEN_STRING    : '"' ~["\n]*;
PREPROCESSOR   : '#' [a-z]+;

fragment Blank        : [ \t\r\n];
fragment IrBlock      : ~[}]*? '.source_begin' .*? '.source_end' Blank* '}';
fragment Digit        : [0-9];
fragment Hex          : [0-9a-fA-F];
fragment Hex8         : Hex Hex Hex Hex Hex Hex Hex Hex;
fragment Exponent     : [eE] [+\-]? Digit+;
fragment Follow       : [a-zA-Z0-9_$];
fragment Name         : [a-zA-Z] Follow* | [_$%] Follow+;
fragment Word         : '.' Follow+ ('::' Follow+)*;
fragment ConstantBank : '.const[' Digit+ ']';
fragment CommentBody  : '/*' (~'*' | '*'+ ~[*/])*;
