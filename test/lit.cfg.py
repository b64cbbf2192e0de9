import os
import shlex
import shutil
import subprocess
import sys

import lit.formats

config.name = "ptxopt"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".ptx", ".cu", ".test"]
config.excludes = ["Inputs", "Benchmarks", "GPU"]
config.test_source_root = os.path.join(config.ptxopt_source_dir, "test")
config.test_exec_root = os.path.join(config.ptxopt_binary_dir, "test")

tools = os.path.join(config.ptxopt_binary_dir, "bin")
path = os.pathsep.join([tools, os.path.dirname(config.filecheck), os.environ["PATH"]])
config.environment["PATH"] = path
config.environment["PTXOPT_CACHE_DIR"] = ""
config.environment.update(each for each in os.environ.items() if each[0].startswith("CCACHE_"))

# A test that needs one of these says so with REQUIRES.
for tool in [
    "ptxas",
    "nvcc",
    "cuobjdump",
    "nvdisasm",
    "clang++",
    "ld.gold",
    "ld.lld",
    "llvm-ar",
    "ccache",
    "dpkg-deb",
    "git",
]:
    if shutil.which(tool, path=path):
        config.available_features.add(tool)
if "slow" in lit_config.params:
    config.available_features.add("slow")

if config.is_sanitized:
    config.available_features.add("sanitized")
    # Sanitizers would exit with 1, which tests of bad input expect.
    config.environment["ASAN_OPTIONS"] = "exitcode=99"
    config.environment["UBSAN_OPTIONS"] = "exitcode=99:print_stacktrace=1"

# For sm_100 and later, and for PTX after 8.5.
if "ptxas" in config.available_features:
    banner = subprocess.check_output([shutil.which("ptxas", path=path), "--version"], text=True)
    if int(banner.split("release ")[1].split(".")[0]) >= 13:
        config.available_features.add("ptxas-13")


def script(name):
    interpreter = "sh" if name.endswith(".sh") else sys.executable
    return shlex.join([interpreter, os.path.join(config.test_source_root, "Inputs", name)])


config.substitutions += [
    ("%{roundtrip}", script("roundtrip.py")),
    ("%{errors}", script("errors.py")),
    ("%{patch}", script("patch.py")),
    ("%{joint-ptx}", script("joint-ptx.sh")),
    ("%{same-device-code}", script("same-device-code.sh")),
    ("%{inputs}", os.path.join(config.test_source_root, "Binary", "Inputs")),
    ("%ptxopt", "ptxopt --verify-each"),
    ("%python", shlex.quote(sys.executable)),
    ("%{source}", config.ptxopt_source_dir),
    ("%{build}", config.ptxopt_binary_dir),
    ("%{c-compiler}", config.c_compiler),
    ("%{cxx-compiler}", config.cxx_compiler),
    ("%{prefix-path}", config.prefix_path),
    # For programs that load this build's libraries.
    ("%{cc}", f"{config.c_compiler} -fsanitize=address,undefined" if config.is_sanitized else "cc"),
    # "%{capped} 200 COMMAND" runs COMMAND with 200 MB of memory and a limit on time.
    ("%{capped}", script("capped.sh")),
    # "%{emulated} NAME" runs a test of test/GPU under the emulator.
    (
        "%{emulated}",
        shlex.quote(os.path.join(config.test_source_root, "GPU/run")) + " --emulate --quick",
    ),
    ("%{relocs}", script("relocs.sh")),
    # "%{status} 2 COMMAND" succeeds if COMMAND exits with exactly that status.
    ("%{status}", script("status.sh")),
]
