"""How much of each request to a model repeats the beginning of the one before, which a provider bills at a tenth."""

import json
from collections.abc import Iterator
from itertools import pairwise, takewhile

from benchmarks import job
from benchmarks.bench import Bench
from benchmarks.figures import Figure
from benchmarks.product import Product
from tests.support.model_server import ModelRequest, ModelServer, Step, call, say
from tests.support.stack import env_for

_FORMATS = {"openai": "OpenAI Responses", "anthropic": "Anthropic Messages", "compatible": "Chat Completions"}


def cache(bench: Bench) -> Iterator[Figure]:
    model = bench.enter_context(ModelServer())
    model.default = _think
    product, turns = Product(bench), bench.size(120, 20)
    product.stack.add_worker(env=env_for(model_server=model))
    for provider, name in _FORMATS.items():
        model.requests.clear()
        product.http.patch(f"/api/v1/agents/{product.agent_id}/", json={"model": f"{provider}:test"}).raise_for_status()
        path = f"conversations/{product.start_conversation()}/messages/?wait=60"
        for _turn in range(turns):
            job.check(product.post(path, {"text": job.question(job.new_number())})["status"], "done")
        job.check(len(model.requests), 2 * turns)
        sent = sum(len(piece) for request in model.requests for piece in request.pieces)
        repeated = sum(_shared_beginning(*pair) for pair in pairwise(model.requests))
        yield Figure(f"Prompt repeated from the request before, {turns} turns, {name}", f"{repeated / sent:.1%}")


def _think(request: ModelRequest) -> Step:
    if request.ends_with_result:
        return say(f"Tu pedido fue {json.loads(request.results[-1])['estado']}.")
    return call(job.FUNCTION, {"numero": request.customer_texts[-1].split()[-1]})


def _shared_beginning(before: ModelRequest, after: ModelRequest) -> int:
    """In characters of whole tools and messages, taken in the order in which the provider reads them."""
    same = takewhile(lambda pair: pair[0] == pair[1], zip(before.pieces, after.pieces, strict=False))
    return sum(len(piece) for piece, _same in same)
