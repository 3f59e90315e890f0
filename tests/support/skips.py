"""A missing program skips its tests, and `--no-skips` turns every skip into a failure."""

import os
from pathlib import Path

import pytest

from tests.support.processes import MissingProgram

NO_CONFORMANCE_DATA = "STUDIO_CONFORMANCE_DATA names no folder of conformance data"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a skip, unless for want of conformance data")


def pytest_configure(config):
    if config.getoption("no_skips"):
        config.pluginmanager.register(_NoSkips())


@pytest.fixture(scope="session")
def conformance_data():
    if not (folder := os.environ.get("STUDIO_CONFORMANCE_DATA")):
        pytest.skip(NO_CONFORMANCE_DATA)
    if not Path(folder).is_dir():
        pytest.fail(f"STUDIO_CONFORMANCE_DATA is {folder}, which is not a folder")
    return Path(folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    return (yield from _skip_missing_program())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    return (yield from _skip_missing_program())


def _skip_missing_program():
    try:
        return (yield)
    except MissingProgram as missing:
        pytest.skip(str(missing))


class _NoSkips:
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self):
        return self._fail_if_skipped((yield))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self):
        return self._fail_if_skipped((yield))

    def _fail_if_skipped(self, report):
        if report.skipped and not hasattr(report, "wasxfail"):
            reason = report.longrepr[2]
            if os.environ.get("STUDIO_CONFORMANCE_DATA") or not reason.endswith(NO_CONFORMANCE_DATA):
                report.outcome = "failed"
                report.longrepr = f"{reason} (--no-skips allows no skip)"
        return report
