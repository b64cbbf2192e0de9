"""Check that what ptxopt prints assembles to the same cubin as its input, and prints unchanged.

usage: roundtrip.py FILE PTXAS-OPTION...
"""

import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

# These hold ptxas's command line, the PTX text or its line numbers.
FOLLOWS_THE_TEXT = re.compile(r"tkinfo|nv_debug|\.debug_frame|strtab|symtab")
SHT_NOBITS = 8


def sections(cubin):
    (table,) = struct.unpack_from("<Q", cubin, 0x28)
    count, names = struct.unpack_from("<HH", cubin, 0x3C)
    headers = [struct.unpack_from("<IIQQQQ", cubin, table + 64 * i) for i in range(count)]
    found = {}
    for name, kind, _, _, offset, size in headers:
        start = headers[names][4] + name
        label = cubin[start : cubin.index(0, start)].decode()
        if not FOLLOWS_THE_TEXT.search(label):
            found[label] = size if kind == SHT_NOBITS else cubin[offset : offset + size]
    return found


def main(source, *options):
    with tempfile.TemporaryDirectory() as folder:
        printed, cubin = Path(folder, "printed.ptx"), Path(folder, "out.cubin")

        def assemble(ptx):
            subprocess.run(["ptxas", "-w", *options, ptx, "-o", cubin], check=True)
            return sections(cubin.read_bytes())

        subprocess.run(["ptxopt", source, "-o", printed], check=True)
        before, after = assemble(source), assemble(printed)
        if differing := [name for name in before | after if before.get(name) != after.get(name)]:
            sys.exit("the cubins differ in " + ", ".join(differing))
        if subprocess.check_output(["ptxopt", printed, "-o", "-"]) != printed.read_bytes():
            sys.exit("printing the output again changes it")


if __name__ == "__main__":
    main(*sys.argv[1:])
