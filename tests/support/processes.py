"""Child processes that write to a log file and are ended by their id."""

import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

# Below the ports that the system gives to connections and to servers that ask for any port.
_PORTS = range(21000, 32000)
_claims = []


class MissingProgram(Exception):
    """Under pytest this skips the test."""


def find_program(*names, folders=()):
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, folders)])
    for name in names:
        if found := shutil.which(name, path=path):
            return Path(found)
    raise MissingProgram(f"{names[0]} is not installed")


def free_port():
    """A port that stays free while its server starts or restarts, though other test processes are at work."""
    for port in _PORTS:
        # A UDP socket of the same number tells those processes that the port is spoken for.
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(("127.0.0.1", port))
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return port
    raise OSError(f"No port is free in {_PORTS}")


def wait_until(condition, timeout=30, what=None):
    """Return the condition's first true value, or fail."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what or condition}")
        time.sleep(0.02)
    return value


class Process:
    """Can be started again after it ends. Every run appends to `log_path`; `log` is the latest run's part."""

    def __init__(self, command, log_path, *, ready, stop_signal=signal.SIGTERM, **popen_options):
        self.command = [str(part) for part in command]
        self.log_path = Path(log_path)
        self._ready = ready
        self._stop_signal = stop_signal
        self._popen_options = popen_options
        self._popen = None
        self._log_start = 0

    @property
    def pid(self):
        return self._popen.pid

    @property
    def running(self):
        return self._popen is not None and self._popen.poll() is None

    @property
    def log(self):
        return self.log_path.read_bytes()[self._log_start :].decode(errors="replace")

    def launch(self):
        with self.log_path.open("ab") as log:
            self._log_start = log.tell()
            self._popen = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._popen_options
            )
        return self

    def wait_until_ready(self):
        return self.wait_for_log(self._ready, timeout=180)

    def start(self):
        return self.launch().wait_until_ready()

    def wait_for_log(self, text, timeout=30):
        try:
            wait_until(lambda: text in self.log or not self.running, timeout)
        finally:
            if text not in self.log:
                raise AssertionError(f"{self.command} did not print {text!r}:\n{self.log}")
        return self

    def send_signal(self, number):
        self._popen.send_signal(number)

    def wait(self, timeout=60):
        return self._popen.wait(timeout)

    def stop(self, timeout=60):
        """Ask the process to end and return its exit code. One that does not end in time is killed, and fails."""
        if self._popen is None:
            return None
        self.send_signal(self._stop_signal)
        try:
            return self.wait(timeout)
        finally:
            self.kill()

    def kill(self):
        if self.running:
            self._popen.kill()
            self._popen.wait()

    def restart(self):
        self.stop()
        return self.start()
