"""A pooled `requests.Session` as a side: `requests_session URL CA_FILE`."""

import sys

import requests

from benchmarks import job, timing


def shop_session(ca_file: str) -> requests.Session:
    session = requests.Session()
    # Its fastest setting: otherwise every request searches the environment for proxies.
    session.trust_env = False
    session.verify = ca_file
    session.headers["Authorization"] = job.AUTHORIZATION
    return session


def main(url: str, ca_file: str) -> None:
    session = shop_session(ca_file)
    timing.serve(timing.fetching(lambda number: session.post(url, json={"numero": number}, timeout=30).json()))


if __name__ == "__main__":
    main(*sys.argv[1:])
