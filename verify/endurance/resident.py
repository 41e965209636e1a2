import re
from pathlib import Path


def resident_megabytes(peak: bool = False) -> float:
    field = "VmHWM" if peak else "VmRSS"
    (kilobytes,) = re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) / 1000
