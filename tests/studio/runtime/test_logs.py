import logging

import pytest

ID = "3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b"


@pytest.mark.parametrize("logger", ["uvicorn.access", "django.server", "django.request"])
@pytest.mark.parametrize(
    ("target", "logged"),
    [
        (f"/api/v1/property-definitions/{ID}/", f"/api/v1/property-definitions/{ID}/"),
        ("/contactos/?q=ana%40example.com", "/contactos/"),
        (f"/key/{ID}-cxyz12-0123456789abcdef0123456789abcdef", "/key/***"),
        ("GET /key/1-cxyz12-0123456789abcdef0123456789abcdef/?next=/ HTTP/1.1", "GET /key/***/ HTTP/1.1"),
    ],
)
def test_request_lines_hide_queries_and_tokens(caplog, logger, target, logged):
    logging.getLogger(logger).error("%s %d", target, 200)
    assert caplog.messages == [f"{logged} 200"]
