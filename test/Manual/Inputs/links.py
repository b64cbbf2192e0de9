"""usage: links.py SOURCE-FOLDER

Prints each link, anchor and source path in README.md and docs/ that leads nowhere, and each page
that the manual's index lacks. Fails if there is one.
"""

import re
import sys
from collections import Counter
from pathlib import Path

# These are in an installation, and not in the sources.
INSTALLED = ("lib/cmake/", "lib/ptxopt/emulator/", "lib/ptxopt/plugin/")


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """Yields the names that GitHub gives to the headings."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        name = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def links(page):
    """Yields each relative link, with its file and its anchor."""
    for link in re.findall(r"\]\(([^)\s:]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        yield link, (page.parent / name).resolve() if name else page, anchor


def source_paths(page, root):
    """Yields paths from the root, and those such as `Driver/Limits` that start at a layer."""
    text = page.read_text()
    # NAME is for the reader to fill in.
    for path in re.findall(r"(?<![\w/.$-])(?:lib|test)/[\w/.-]*", text):
        if not path.startswith(INSTALLED):
            yield re.sub(r"/NAME\b.*", "", path).rstrip(".")
    for layer, rest in re.findall(r"`([A-Z]\w*)(/[\w/.]*)`", text):
        if (root / "lib/ptxopt" / layer).is_dir():
            yield f"lib/ptxopt/{layer}{rest}"


def faults(root):
    index = root / "docs/README.md"
    listed = {index} | {file for _, file, _ in links(index)}
    for page in [root / "README.md", *sorted((root / "docs").rglob("*.md"))]:
        name = page.relative_to(root)
        if page.parent != root and page not in listed:
            yield f"{name}: the index lacks this page"
        for link, file, anchor in links(page):
            if not file.exists() or (anchor and anchor not in anchors(file)):
                yield f"{name}: the link to {link} is broken"
        for path in source_paths(page, root):
            if not (root / path).exists():
                yield f"{name}: there is no {path}"


sys.exit("\n".join(faults(Path(sys.argv[1]).resolve())) or None)
