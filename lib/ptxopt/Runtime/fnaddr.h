/* The layout of the address table that -pass=expose-fnaddr adds to a module.
 *
 * A table is a header, `count` entries and then the names. All numbers are little-endian, and the
 * layout is the same in 32-bit PTX. This header needs no library. */

#pragma once

#include <stdint.h>

/* The table of a whole program. */
#define PTXOPT_TABLE_NAME "__ptxopt_fnaddr_table"
/* The table of a relocatable unit is named by this prefix and 16 hexadecimal digits. */
#define PTXOPT_UNIT_TABLE_PREFIX PTXOPT_TABLE_NAME "_"
/* After a device link by ptxopt-nvcc: a header, and then `count` 64-bit addresses of tables. */
#define PTXOPT_INDEX_NAME "__ptxopt_fnaddr_index"

#define PTXOPT_TABLE_MAGIC 0x54465850u /* "PXFT" */
#define PTXOPT_INDEX_MAGIC 0x49465850u /* "PXFI" */
#define PTXOPT_TABLE_VERSION 1u

typedef struct PtxoptTableHeader {
  uint32_t magic;
  uint32_t version;
  uint32_t count;
  /* Of the whole table, in bytes. */
  uint32_t size;
} PtxoptTableHeader;

typedef enum PtxoptSymbolKind {
  PTXOPT_KERNEL = 1,
  PTXOPT_DEVICE_FUNCTION = 2,
  PTXOPT_GLOBAL_VARIABLE = 3,
  PTXOPT_CONSTANT_VARIABLE = 4
} PtxoptSymbolKind;

/* The symbol cannot have an address, and its entry holds 0. */
#define PTXOPT_ENTRY_NO_ADDRESS 1u

typedef struct PtxoptTableEntry {
  uint64_t address;
  /* In bytes. That of a function is 0 unless `address` is known to be that of its machine code. */
  uint64_t size;
  /* From the start of the table to the mangled name, which ends in a NUL. */
  uint32_t nameOffset;
  /* A PtxoptSymbolKind. Skip entries of a kind that you do not know. */
  uint16_t kind;
  uint16_t flags;
} PtxoptTableEntry;
