"""Print ptxopt's diagnostic for each faulty module in a file.

usage: errors.py FILE [PTXOPT-OPTION...]

Lines of `// -----` divide the file. The first part is a preamble to each of the others, which
keep their line numbers. Each must end in status 1 and leave the output file as it was.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

DIVIDER = b"// -----\n"


def main(source, *options):
    preamble, *cases = Path(source).read_bytes().split(DIVIDER)
    skipped = 1
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.ptx")
        output.write_text("kept")
        for case in cases:
            Path(folder, "in.ptx").write_bytes(preamble + b"\n" * skipped + case)
            command = ["ptxopt", *options, "in.ptx", "-o", output]
            run = subprocess.run(command, cwd=folder, stderr=subprocess.STDOUT, check=False)
            if run.returncode != 1 or output.read_text() != "kept":
                sys.exit(f"status {run.returncode}, or the output changed, for:\n{case.decode()}")
            skipped += case.count(b"\n") + 1


if __name__ == "__main__":
    main(*sys.argv[1:])
