from contextlib import contextmanager

from django_scopes.state import state


@contextmanager
def no_scope():
    """Leave the scope that the `workspace` fixture opened, as a task or a request would find things."""
    token = state.set(None)
    try:
        yield
    finally:
        state.reset(token)


def without_inherited_scope(get_response):
    """The test client runs a view in the test's own context, which would hide a door that opens no scope."""

    def middleware(request):
        with no_scope():
            return get_response(request)

    return middleware
