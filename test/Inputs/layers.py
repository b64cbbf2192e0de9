"""usage: layers.py LIBRARY-FOLDER

Prints each place where a layer reaches past the layers that it may use, and fails if there is one.
"""

import re
import sys
from pathlib import Path

USES = {
    "Support": [],
    "ISA": ["Support"],
    "IR": ["ISA"],
    "Parse": ["IR"],
    "Linker": ["IR"],
    "Pass": ["IR"],
    "Analysis": ["Pass"],
    "Transforms": ["Analysis"],
    "Binary": ["Support"],
    "Toolchain": ["Support"],
    "Driver": ["Binary", "Parse", "Toolchain", "Transforms"],
    "CApi": ["Driver"],
    "Host": ["Analysis", "Binary"],
    "Program": ["Driver", "Host", "Linker"],
    "Wrapper": ["Program"],
    "Loader": ["Program"],
    "Runtime": [],
    "Emulator/Engine": ["Analysis"],
    "Emulator/Api": ["Driver", "Emulator/Engine", "Linker"],
}

# Headers with no code to link: the formats that the runtime library reads, and the release.
SHARED_HEADERS = {"ptxopt/Runtime/fnaddr.h", "ptxopt/Runtime/unit.h", "ptxopt/version.h"}

ENDS_PROCESS = {
    "Support/OutOfMemory.cpp",
    "Toolchain/Interrupts.cpp",
    "Emulator/Api/Device.cpp",
    "Host/ManagedHeap.cpp",
    "Loader/Fill.cpp",
}

PRINTS = {"Support", "Wrapper", "Emulator/Api"} | {
    "Driver/PassFlags.cpp",
    "Loader/Fill.cpp",
    "Toolchain/Exec.cpp",
    "Toolchain/Trace.cpp",
}

# All other code asks what the passes need.
KNOWS_PASSES = {"Pass", "Driver/Planner.cpp"}

# What only some layers or files may do.
PRIVILEGES = [
    ("includes ANTLR", r'#include ["<](antlr|PtxLexer|PtxParser)', {"Parse"}),
    ("includes LLVM", r'#include ["<]llvm', USES.keys() - {"Runtime"}),
    ("throws", r"\bthrow[ ;]", {"Parse", "Host/ManagedHeap.cpp"}),
    ("prints", r"llvm::(outs|errs)\(|std::c(out|err)\b", PRINTS),
    ("ends the process", r"\b(std::(exit|abort)|_[eE]xit|report_fatal_error)\(", ENDS_PROCESS),
    (
        "tests a pass's name",
        r"isInPipeline\(|ipeline\w*(\(\))?(\.|->)contains\(|(info->|pass\.)name [=!]=",
        KNOWS_PASSES,
    ),
    ("has a global option", r"\bcl::(opt|list)<", set()),
]


def reach(layer):
    return {layer}.union(*map(reach, USES[layer]))


def faults_in_line(layer, name, line):
    for header in re.findall(r'#include ["<]((?:ptxopt|\.\.)/[^">]*)', line):
        if header not in SHARED_HEADERS and not any(
            header.startswith(f"ptxopt/{used}/") for used in reach(layer)
        ):
            yield f"{layer} includes {header}"
    for deed, pattern, allowed in PRIVILEGES:
        if not allowed & {layer, f"{layer}/{name}"} and re.search(pattern, line.split("//")[0]):
            yield f"{layer} {deed}"


def layer_folders(root, parent):
    for folder in sorted(path for path in parent.iterdir() if path.is_dir()):
        holds_layers = any(layer.startswith(f"{folder.relative_to(root)}/") for layer in USES)
        yield from layer_folders(root, folder) if holds_layers else [folder]


def faults(root):
    for folder in layer_folders(root, root):
        layer = folder.relative_to(root).as_posix()
        if layer not in USES:
            yield f"{folder}: this is not a known layer"
            continue
        declared = re.search(r"USES([\w\s]*?)(LINKS|\))", (folder / "CMakeLists.txt").read_text())
        targets = [used.replace("/", "") for used in USES[layer]]
        if sorted(declared[1].split() if declared else []) != targets:
            yield f"{folder}: CMakeLists.txt should use just {', '.join(USES[layer]) or 'LLVM'}"
        for path in sorted(folder.rglob("*")):
            # TabulateLexer is a program that runs during the build.
            if path.suffix in {".h", ".hpp", ".c", ".cpp"} and path.stem != "TabulateLexer":
                for number, line in enumerate(path.read_text().splitlines(), 1):
                    yield from (
                        f"{path}:{number}: {it}" for it in faults_in_line(layer, path.name, line)
                    )


sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
