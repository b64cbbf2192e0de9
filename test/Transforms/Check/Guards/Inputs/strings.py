"""Print the texts that ptxopt put into a module."""

import re
import sys
from pathlib import Path

for values in re.findall(r"__ptxopt_text_\w+\[\d+\] = \{(.*), 0\}", Path(sys.argv[1]).read_text()):
    print(bytes(map(int, values.split(","))).decode())
