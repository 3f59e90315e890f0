"""What the sample shop knows and answers. Its orders live in memory."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from django.utils import timezone

CUSTOMER_EMAIL = "ana@example.com"

Answer = tuple[int, dict[str, Any]]


class Orders:
    def __init__(self) -> None:
        today = timezone.localdate()
        self._orders: dict[str, dict[str, Any]] = {}
        self._buyers: dict[str, str] = {}
        for number, buyer, status, items, days in [
            ("1042", CUSTOMER_EMAIL, "en camino", ["Café de altura, 500 g", "Prensa francesa"], 3),
            ("1017", CUSTOMER_EMAIL, "entregado", ["Molino manual"], -12),
            ("1050", "luis@example.com", "en preparación", ["Filtros de papel"], 5),
        ]:
            delivery = (today + timedelta(days)).isoformat()
            self._orders[number] = {"numero": number, "estado": status, "articulos": items, "entrega": delivery}
            self._buyers[number] = buyer

    def look_up(self, arguments: Mapping[str, Any]) -> Answer:
        number = str(arguments.get("numero", "")).strip().removeprefix("#")
        if number not in self._orders:
            return 404, {"error": "No existe un pedido con ese número."}
        return 200, self._orders[number]

    def reschedule(self, arguments: Mapping[str, Any]) -> Answer:
        """Move the delivery of the customer's order that has not arrived yet."""
        theirs = (self._orders[number] for number, buyer in self._buyers.items() if buyer == arguments.get("correo"))
        order = next((order for order in theirs if order["estado"] != "entregado"), None)
        if order is None:
            return 404, {"error": "No hay un pedido pendiente con ese correo."}
        try:
            day = date.fromisoformat(str(arguments.get("fecha"))[:10])
        except ValueError:
            return 400, {"error": "La fecha debe tener la forma AAAA-MM-DD."}
        if day < timezone.localdate():
            return 409, {"error": "Esa fecha ya pasó."}
        order["entrega"] = day.isoformat()
        return 200, order
