"""What Linux says of this machine and its processes."""

import os
import platform
import re
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

from benchmarks.peer_environment import peer_packages
from tests.support.processes import find_program

_OURS = ("django", "celery", "psycopg", "uvicorn", "uvloop", "requests")
_PEERS = ("langchain", "langchain-openai", "langgraph", "langgraph-checkpoint-postgres", "fastmcp", "requests")


def megabytes(pid: int, field: str) -> float:
    """`VmRSS` is the resident memory now, and `VmHWM` its peak."""
    return int(_field(f"/proc/{pid}/status", field).split()[0]) * 1024 / 1e6


def threads(pid: int) -> int:
    return int(_field(f"/proc/{pid}/status", "Threads"))


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def describe(load_at_start: float) -> str:
    memory = int(_field("/proc/meminfo", "MemTotal").split()[0]) / 1024**2
    processor = _field("/proc/cpuinfo", "model name") or platform.machine()
    postgresql = find_program("postgres", folders=sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
    redis = find_program("redis-server", "valkey-server")
    return (
        f"- Machine: {len(os.sched_getaffinity(0))} cores of {processor}, {memory:.0f} GB, Linux. "
        f"Load average at the start: {load_at_start:.1f}.\n"
        f"- Python {platform.python_version()}, PostgreSQL {_version_of(postgresql)}, Redis {_version_of(redis)}.\n"
        f"- Ours: {_versions(_OURS, sys.path)}.\n"
        f"- Peers: {_versions(_PEERS, peer_packages()) or 'not installed'}."
    )


def _field(path: str, name: str) -> str:
    match = re.search(rf"^{name}\s*:\s*(.*)", Path(path).read_text(), re.MULTILINE)
    return match[1] if match else ""


def _version_of(program: Path) -> str:
    return re.findall(r"\d+\.[\d.]+", subprocess.check_output([program, "--version"], text=True))[0]


def _versions(names: tuple[str, ...], path: list[str]) -> str:
    installed = {each.name.lower(): each.version for each in distributions(path=path)}
    return ", ".join(f"{name} {installed[name]}" for name in names if name in installed)
