"""GoHighLevel's answers whose status does not say what happened."""

from dataclasses import replace

from tools.outbound import Response


def as_meant(response: Response) -> Response:
    """It reports a timeout of its own as a 401, which would pass for a rejected token."""
    timed_out = response.status == 401 and "timed out" in response.text.lower()
    return replace(response, status=504) if timed_out else response
