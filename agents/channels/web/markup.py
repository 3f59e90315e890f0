"""Markdown as HTML that is safe in a customer's browser.

A model can be talked into writing anything. So there is no raw HTML, and no image, which would load by itself.
"""

from typing import Any

from markdown_it import MarkdownIt


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:", "tel:"))


def _link(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    tokens[index].attrs |= {"target": "_blank", "rel": "noopener noreferrer nofollow"}
    return str(renderer.renderToken(tokens, index, options, env))


def _cell(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    # Its alignment is an inline style, which the page's policy forbids.
    return f"<{tokens[index].tag}>"


_markdown = _Markdown("js-default", {"breaks": True, "linkify": True, "maxNesting": 20}).disable("image")
_markdown.add_render_rule("link_open", _link)
_markdown.add_render_rule("th_open", _cell)
_markdown.add_render_rule("td_open", _cell)


def to_html(text: str) -> str:
    return str(_markdown.render(text))
