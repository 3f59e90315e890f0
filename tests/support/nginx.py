"""A real nginx with the configuration that operators are given."""

import tempfile
from pathlib import Path

from tests.support.endpoint import NAMES, authority
from tests.support.environment import ROOT
from tests.support.processes import find_program, free_port
from tests.support.servers import Server

CONFIGURATION = ROOT / "deploy/nginx.conf"
_TEMPORARY_FOLDERS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Nginx(Server):
    """Only the addresses and the certificate differ from the file's."""

    def __init__(self, upstream_url, *, port=None):
        program = find_program("nginx", folders=["/usr/sbin"])
        folder = Path(tempfile.mkdtemp(prefix="puente-nginx-"))
        self.port = port or free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        authority().issue_cert(*NAMES).private_key_and_cert_chain_pem.write_to_path(folder / "site.pem")
        site = CONFIGURATION.read_text()
        for given, ours in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "http://127.0.0.1:8000": upstream_url,
            "/etc/ssl/puente/fullchain.pem": "site.pem",
            "/etc/ssl/puente/privkey.pem": "site.pem",
        }.items():
            assert site.count(given) == 1
            site = site.replace(given, ours)
        paths = " ".join(f"{name}_temp_path {name};" for name in _TEMPORARY_FOLDERS)
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}\n"
            f"http {{ access_log off; {paths}\n{site}}}"
        )
        super().__init__([program, "-p", folder, "-c", "nginx.conf"], folder / "nginx.log", ready=": nginx/")
