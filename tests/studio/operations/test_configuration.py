"""Start-up, as real processes. None of them connects to anything."""

import re
import subprocess

import pytest
from django.core.management import get_commands

from studio.configuration import addresses, variables
from tests.studio.operations.helpers import production_env
from tests.support.environment import clean_environment
from tests.support.stack import MANAGE, ROOT

STORES = {"DATABASE_URL": "postgres://puente@127.0.0.1:1/puente", "REDIS_URL": "redis://127.0.0.1:1/0"}


@pytest.fixture
def manage(tmp_path):
    def run(*args, **env):
        env = clean_environment() | {"STUDIO_DATA_DIR": str(tmp_path / "data")} | env
        return subprocess.run([*MANAGE, *args], env=env, capture_output=True, text=True, timeout=120)

    return run


def assert_one_sentence(done, name):
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(rf"{name} [^\n]+\.\n", done.stderr), done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.stack
def test_check_deploy_is_clean_and_writes_nothing(manage, tmp_path):
    done = manage("check", "--deploy", "--fail-level", "DEBUG", **production_env(), **STORES)
    assert (done.stdout, done.stderr) == ("System check identified no issues (0 silenced).\n", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.stack
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("STUDIO_SECRET_KEY", ""),
        ("STUDIO_SECRET_KEY", "hunter2"),
        ("STUDIO_ENCRYPTION_KEYS", " "),
        ("STUDIO_SITE_URL", ""),
        ("STUDIO_SITE_URL", "http://studio.example.com"),
        ("DATABASE_URL", ""),
        ("DATABASE_URL", "sqlite:///studio.sqlite3"),
        ("REDIS_URL", ""),
        ("EMAIL_URL", "consolemail://"),
        ("STUDIO_DEBUG", "true"),
    ],
)
def test_production_refuses_to_start(manage, name, value):
    assert_one_sentence(manage("serve", "--port", "0", **production_env() | STORES | {name: value}), name)


@pytest.mark.stack
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("STUDIO_PRODUCTION", "ture"),
        ("STUDIO_ENV_FILE", "no-such-file"),
        ("STUDIO_DATA_DIR", str(ROOT / "manage.py" / "data")),
        ("STUDIO_ENCRYPTION_KEYS", "hunter2"),
        ("STUDIO_SITE_URL", "studio.example.com"),
        ("STUDIO_SITE_URL", "https://example.com/studio"),
        ("STUDIO_ALLOWED_HOSTS", "https://studio.example.com"),
        ("STUDIO_TRUSTED_PROXIES", "*"),
        ("DATABASE_URL", "postgres://puente:hunter2@127.0.0.1:port/puente"),
        ("DATABASE_URL", "postgres://puente:hunter2@127.0.0.1:1"),
        ("DATABASE_URL", "mysql://puente:hunter2@127.0.0.1:1/puente"),
        ("REDIS_URL", "127.0.0.1:1"),
        ("REDIS_URL", "redis://:hunter2@127.0.0.1:1/zero"),
        ("EMAIL_URL", "smpt://me:hunter2@127.0.0.1:1"),
        ("STUDIO_WORKER_CONCURRENCY", "1e3"),
        ("STUDIO_METRICS_TOKEN", "hunter2"),
        ("STUDIO_LOG_FORMAT", "xml"),
        ("STUDIO_COMPATIBLE_URL", "localhost:1/v1"),
        ("STUDIO_EGRESS_ALLOW", "127.0.0.1"),
        ("STUDIO_EGRESS_CA_FILE", "no-such-file"),
        ("STUDIO_EGRESS_CA_FILE", str(ROOT / "manage.py")),
        ("STUDIO_API_RATE", "many"),
        ("STUDIO_OPERATOR_CAP_USD", "1,000"),
        ("STUDIO_DEFAULT_MODEL", "gpt-6"),
        ("STUDIO_DEFAULT_MODEL", "compatible:llama"),
    ],
)
def test_a_malformed_value_stops_any_mode(manage, name, value):
    assert_one_sentence(manage("serve", "--port", "0", **{name: value}), name)


@pytest.mark.stack
def test_a_damaged_key_file_is_reported_and_kept(manage, tmp_path):
    (tmp_path / "data").mkdir()
    (key := tmp_path / "data/encryption.key").write_text("hunter2")
    assert_one_sentence(manage("serve", "--port", "0"), re.escape(str(key.resolve())))
    assert key.read_text() == "hunter2"


def test_values_as_people_write_them(monkeypatch, tmp_path):
    file = tmp_path / ".env"
    file.write_bytes(b'\xef\xbb\xbfSTUDIO_SITE_URL="HTTPS://Studio.Example.com:443/ "\r\nSTUDIO_SECRET_KEY=$abc\r\n')
    environment = {"STUDIO_ENV_FILE": str(file), "STUDIO_PRODUCTION": " Yes "}
    monkeypatch.setattr("os.environ", environment)
    monkeypatch.setattr("environ.Env.ENVIRON", environment)
    variables.load_file(tmp_path / "unused")

    assert addresses.site_url(production=variables.flag("STUDIO_PRODUCTION")) == "https://studio.example.com"
    assert variables.text("STUDIO_SECRET_KEY") == "$abc"


def documented(heading):
    section = (ROOT / "docs/configuration.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return {name for cell in re.findall(r"^\| ([^|]+)", section, re.M) for name in re.findall(r"`(\w+)", cell)}


@pytest.mark.stack
def test_the_documented_variables_are_those_that_settings_read():
    spy = """
from studio.configuration import variables
read = variables.text
variables.text = lambda name, default="": print(name) or read(name, default)
import studio.settings
"""
    env = clean_environment() | production_env() | STORES
    done = subprocess.run([MANAGE[0], "-c", spy], env=env, cwd=ROOT, capture_output=True, text=True, check=True)
    assert set(done.stdout.split()) == documented("Variables")


def test_settings_read_the_environment_in_one_place():
    sources = [ROOT / "studio/settings.py", *(ROOT / "studio/configuration").glob("*.py")]
    readers = [path.name for path in sources if re.search(r"os\.environ|getenv|Env\(", path.read_text())]
    assert readers == ["variables.py"]


def test_every_command_is_documented():
    assert {name for name, app in get_commands().items() if app == "studio"} <= documented("Commands")
