import json
from typing import Any

from django.db import models


class VerbatimJSONField(models.JSONField):
    """JSON that comes back exactly as it was stored.

    PostgreSQL's jsonb sorts keys, which would reorder a schema's parameters, and refuses `\\u0000`.
    The price is that this field cannot be queried by key.
    """

    def get_internal_type(self) -> str:
        return "TextField"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return json.dumps(value, separators=(",", ":"), allow_nan=False)
