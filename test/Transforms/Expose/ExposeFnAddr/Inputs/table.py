"""Prints the address tables in the PTX on standard input. See docs/reference/formats.md."""

import re
import struct
import sys

KINDS = {1: "kernel", 2: "function", 3: "global", 4: "constant"}
TABLE = re.compile(r"\.u(32|64) (__ptxopt_fnaddr_table\w*)\[\d+\] = \{(.*)\}")

for width, name, values in TABLE.findall(sys.stdin.read()):
    word_size = int(width) // 8
    data, symbols = b"", {}
    for value in values.split(", "):
        if not value[0].isdigit():
            symbols[len(data)], value = value, "0"
        data += int(value.rstrip("U"), 0).to_bytes(word_size, "little")
    magic, version, count, size = struct.unpack_from("<4sIII", data)
    assert (magic, size) == (b"PXFT", len(data))
    print(f"{name} version={version} count={count}")
    for at in range(16, 16 + 24 * count, 24):
        _, size, name_at, kind, flags = struct.unpack_from("<QQIHH", data, at)
        assert (flags == 1) == (at not in symbols)
        name = data[name_at:].split(b"\0")[0].decode()
        print(KINDS[kind], name, f"address={symbols.get(at, 'none')}", f"size={size}")
