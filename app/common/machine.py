"""How much memory this process may use."""

from pathlib import Path

import psutil


def usable_memory(root: Path = Path("/")) -> int:
    """The machine's memory, or the tightest limit of the control groups around this process."""
    limits: list[int] = [psutil.virtual_memory().total]
    groups = root / "proc/self/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else []:
        _, controllers, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if controllers else "memory.max"  # version 1, version 2
        for folder in (own := Path(group.lstrip("/")), *own.parents):
            file = root / "sys/fs/cgroup" / controllers / folder / name
            if file.is_file() and (limit := file.read_text().strip()).isdigit():
                limits.append(int(limit))
    return min(limits)
