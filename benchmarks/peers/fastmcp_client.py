"""FastMCP's client as a side, in one session: `fastmcp_client MCP_URL`."""

import asyncio
import sys
import time

from fastmcp import Client

from benchmarks import job, timing


async def _call(client: Client, count: int) -> list[float]:
    times = []
    for _ in range(count):
        number, started = job.new_number(), time.perf_counter()
        result = await client.call_tool(job.FUNCTION, {"numero": number})
        times.append(time.perf_counter() - started)
        job.check(result.structured_content, job.order(number))
    return times


def main(url: str) -> None:
    client = Client(url)
    with asyncio.Runner() as runner:
        runner.run(client.__aenter__())
        timing.serve(lambda count: runner.run(_call(client, count)))
        runner.run(client.close())


if __name__ == "__main__":
    main(*sys.argv[1:])
