"""Prints the name and size of each entry of the first address table in a cubin."""

import struct
import sys
from pathlib import Path

cubin = Path(sys.argv[1]).read_bytes()
table = cubin[cubin.index(b"PXFT") :]
(count,) = struct.unpack_from("<I", table, 8)
for at in range(16, 16 + 24 * count, 24):
    size, name_at = struct.unpack_from("<QI", table, at + 8)
    print(table[name_at : table.index(0, name_at)].decode(), size)
