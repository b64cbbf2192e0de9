# What nvcc makes of three translation units, as `ld -r` would join them.

.macro unit name
  .section .nv_fatbin, "a"
  .balign 8
\name\()Data:
  .incbin "\name\().fatbin"
  .size \name\()Data, . - \name\()Data

  .section .nvFatBinSegment, "aw"
  .balign 8
\name\()Wrapper:
  .long 0x466243b1, 1
  .quad \name\()Data, 0

  .text
\name\()Register:
  lea \name\()Wrapper(%rip), %rdi
  jmp __cudaRegisterFatBinary@PLT

  .section .init_array, "aw"
  .balign 8
  .quad \name\()Register
.endm

unit first
unit second
unit third

.data
.globl inUnits
inUnits:
  .long 0

.section .note.GNU-stack, "", @progbits
