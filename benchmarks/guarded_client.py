"""Our guarded client as a side: `guarded_client URL CA_FILE`."""

import json
import sys
import time
from urllib.parse import urlsplit

from benchmarks import job, timing
from tools.outbound import Client, Request


def main(url: str, ca_file: str) -> None:
    client = Client(allow=[urlsplit(url).netloc], ca_file=ca_file)
    headers = {"Authorization": job.AUTHORIZATION, "Content-Type": "application/json"}

    def fetch(number: str) -> object:
        request = Request("POST", url, headers, json.dumps({"numero": number}).encode())
        return json.loads(client.send(request, deadline=time.monotonic() + 30).text)

    timing.serve(timing.fetching(fetch))


if __name__ == "__main__":
    main(*sys.argv[1:])
