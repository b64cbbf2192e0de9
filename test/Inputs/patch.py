"""usage: patch.py IN OUT EDIT...

Copies a file with edits. `cut=N` keeps the first N bytes, `OFFSET:FORMAT=VALUE` stores a number in
that `struct` format, and `OLD/NEW` replaces text, with Python's escapes.
"""

import struct
import sys
from pathlib import Path

data = bytearray(Path(sys.argv[1]).read_bytes())
for edit in sys.argv[3:]:
    if edit.startswith("cut="):
        del data[int(edit[4:]) :]
    elif "/" in edit:
        old, new = (
            part.encode().decode("unicode_escape").encode("latin-1") for part in edit.split("/", 1)
        )
        assert old in data and len(old) == len(new)
        data = data.replace(old, new)
    else:
        place, value = edit.split("=")
        offset, layout = place.split(":")
        struct.pack_into("<" + layout, data, int(offset), int(value, 0))
Path(sys.argv[2]).write_bytes(data)
