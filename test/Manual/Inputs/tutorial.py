"""usage: tutorial.py PAGE PROGRAM

Copies PROGRAM into the current folder, runs the commands of the page's `console` blocks there, and
fails if one prints other than what the page shows. Blanks and line breaks count for nothing, and
`...` matches anything. Each `cpp` block must be a part of PROGRAM.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)


def commands(page):
    """Yields each command, with the output that follows it."""
    for block in blocks(page, "console"):
        for text in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            yield text.split("\n", 1)


def matches(shown, printed):
    parts = (re.escape("".join(part.split())) for part in shown.split("..."))
    return re.fullmatch(".*".join(parts), "".join(printed.split()))


def faults(page, program):
    for excerpt in blocks(page, "cpp"):
        if excerpt not in program.read_text():
            yield f"{program.name} does not hold this:\n{excerpt}"
    steps = list(commands(page))
    if not steps:
        yield "the page has no command"
    shutil.copy(program, ".")
    for command, shown in steps:
        result = subprocess.run(
            command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        # Some commands are meant to fail, and the page shows how.
        if not matches(shown, result.stdout) or (result.returncode and not shown):
            yield (
                f"$ {command}\nexited with {result.returncode}, and printed:\n{result.stdout}"
                f"but the page shows:\n{shown}"
            )


sys.exit("\n".join(faults(Path(sys.argv[1]).read_text(), Path(sys.argv[2]))) or None)
