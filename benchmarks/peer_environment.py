"""The peers' own Python environment, made on first use."""

import subprocess
import sys
import venv
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name(".venv")
_REQUIREMENTS = Path(__file__).with_name("peers") / "requirements.txt"

NO_TELEMETRY = {
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "FASTMCP_SHOW_SERVER_BANNER": "false",
    "FASTMCP_TELEMETRY_MODE": "off",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
}


@cache
def peer_python() -> Path:
    python, installed = _FOLDER / "bin" / "python", _FOLDER / "installed.txt"
    wanted = _REQUIREMENTS.read_text()
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing the peers into {_FOLDER}", file=sys.stderr)
        venv.create(_FOLDER, clear=True, symlinks=True, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", _REQUIREMENTS]
        subprocess.run(install, check=True, stdout=sys.stderr)
        installed.write_text(wanted)
    return python


def peer_packages() -> list[str]:
    """Where they are installed. Empty if no row has needed them yet."""
    return [str(path) for path in _FOLDER.glob("lib/python*/site-packages")]
