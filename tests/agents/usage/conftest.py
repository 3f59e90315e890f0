from datetime import datetime

import pytest


@pytest.fixture
def go_to(monkeypatch):
    """Sets the clock, which then runs on. Models hold `timezone.now` itself, so what it reads is replaced."""

    def go_to(text):
        shift = datetime.fromisoformat(text) - datetime.now().astimezone()

        class Shifted(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + shift

        monkeypatch.setattr("django.utils.timezone.datetime", Shifted)

    return go_to
