"""A product as the model sees it. Only the fields named here get through: a variant also holds the merchant's cost."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from tools.integrations.limits import MAX_VARIANTS_SHOWN
from workspaces.text import fold

_MAX_TEXT_CHARS = 200


def in_language(texts: Any, language: str) -> str:
    """Texts come keyed by language, and the store's main one may be blank."""
    if isinstance(texts, dict):
        texts = texts.get(language) or next(filter(None, texts.values()), "")
    return str(texts or "").strip()[:_MAX_TEXT_CHARS]


def summary(product: Any, store: Mapping[str, Any], wanted_variant: str) -> dict[str, Any]:
    language = store["language"]
    attributes = [in_language(name, language) for name in product.get("attributes") or []]
    variants = [_variant(row, attributes, language) for row in product["variants"] if row.get("visible") is not False]
    wanted = set(_words(wanted_variant))
    if wanted:
        variants.sort(key=lambda variant: -len(wanted.intersection(_words(variant.get("variant", "")))))
    shown: dict[str, Any] = {"name": in_language(product["name"], language)}
    if link := _link(product, store):
        shown["link"] = link
    shown["variants"] = variants[:MAX_VARIANTS_SHOWN]
    if len(variants) > MAX_VARIANTS_SHOWN:
        shown["note"] = f"{len(variants) - MAX_VARIANTS_SHOWN} more variants exist. Pass 'variant' to find one"
    return shown


def _variant(row: Any, attributes: list[str], language: str) -> dict[str, Any]:
    values = [in_language(value, language) for value in row.get("values") or []]
    names = [*attributes, *[""] * len(values)]
    label = ", ".join(f"{name} {value}".strip() for name, value in zip(names, values, strict=False))
    return ({"variant": label} if label else {}) | _prices(row) | _stock(row)


def _prices(row: Any) -> dict[str, Any]:
    price, promotion = row.get("price"), row.get("promotional_price")
    if price in (None, ""):
        return {"priceOnRequest": True}
    if promotion and 0 < Decimal(str(promotion)) != Decimal(str(price)):
        return {"price": str(promotion), "listPrice": str(price)}
    return {"price": str(price)}


def _stock(row: Any) -> dict[str, Any]:
    stock = row.get("stock")
    levels = [level.get("stock") for level in row.get("inventory_levels") or []]
    if stock is None and levels and not any(level in (None, "") for level in levels):
        stock = sum(map(int, levels))
    if row.get("stock_management") is False or stock in (None, ""):
        return {"available": True, "stock": "not tracked"}
    return {"available": int(stock) > 0, "stock": max(0, int(stock))}


def _link(product: Any, store: Mapping[str, Any]) -> str | None:
    if product.get("canonical_url"):
        return str(product["canonical_url"])
    handle = in_language(product.get("handle"), store["language"])
    # The path is known only for stores in Spanish.
    if handle and store["domain"] and store["language"].startswith("es"):
        return f"https://{store['domain']}/productos/{quote(handle)}/"
    return None


def _words(text: str) -> list[str]:
    return fold(text).replace(",", " ").replace("/", " ").split()
