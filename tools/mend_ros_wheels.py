"""Point the ROS wheels' CMake files at this environment: they name folders of the machine that built them."""

import re
import sys
from pathlib import Path

for export in Path(sys.prefix).glob("share/*/cmake/*Export.cmake"):
    export.write_text(re.sub(r'/opt/python/cp3[^;"]*', lambda _: f"{sys.prefix}/include", export.read_text()))
