"""Text for chats that show no Markdown: converting it, splitting it to fit, and describing what is not text."""

from collections.abc import Callable, Mapping
from itertools import accumulate, takewhile

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

Marks = Mapping[str, str]
"""What surrounds `strong`, `em`, `s`, `code_inline` and `fence`. A missing one leaves plain text."""

# These rules would swallow or reshape what people write in a chat.
_markdown = MarkdownIt("js-default").disable(["code", "reference", "lheading"])
_BREAKS = ("\n\n", "\n", ". ", " ")


def described(label: str, *details: str, caption: str = "") -> str:
    """As in `[Documento: receta.pdf] Aquí va`."""
    shown = ", ".join(filter(None, details))
    return f"[{label}{': ' if shown else ''}{shown}] {caption}".strip()


def converted(markdown: str, marks: Marks) -> str:
    return _blocks(SyntaxTreeNode(_markdown.parse(markdown)), marks).strip() or markdown.strip()


def split(text: str, limit: int, size: Callable[[str], int]) -> list[str]:
    """Between paragraphs, lines, sentences or words, whichever first leaves a part at least half full."""
    parts = []
    while size(text) > limit:
        fits = len(list(takewhile(lambda total: total <= limit, accumulate(map(size, text)))))
        cuts = [text.rfind(mark, 0, fits + 1) + len(mark.rstrip()) for mark in _BREAKS]
        cut = next((each for each in cuts if each > fits // 2), cuts[-1] if cuts[-1] > 0 else fits)
        parts.append(text[:cut].rstrip())
        text = text[cut:].lstrip()
    return list(filter(None, [*parts, text]))


def _blocks(parent: SyntaxTreeNode, marks: Marks, between: str = "\n\n") -> str:
    return between.join(filter(None, (_block(node, marks) for node in parent.children)))


def _block(node: SyntaxTreeNode, marks: Marks) -> str:
    match node.type:
        case "inline":
            return _inline(node, marks)
        case "heading":
            return _marked(_blocks(node, {**marks, "strong": ""}), marks.get("strong", ""))
        case "fence":
            return _marked(node.content.rstrip("\n"), marks.get("fence", ""))
        case "blockquote":
            return "\n".join(f"> {line}" for line in _blocks(node, marks).splitlines())
        case "bullet_list" | "ordered_list":
            return _blocks(node, marks, "\n")
        case "list_item":
            return (f"{node.info}. " if node.info else "- ") + _blocks(node, marks, "\n").replace("\n", "\n  ")
        case "table":
            return _table(node, marks)
    return _blocks(node, marks)


def _table(table: SyntaxTreeNode, marks: Marks) -> str:
    """A line for each row, since columns do not line up on a phone."""
    labels, *rows = ([_blocks(cell, marks) for cell in row.children] for row in table.walk() if row.type == "tr")
    lines = (
        ", ".join(f"{label}: {cell}" if label else cell for label, cell in zip(labels, row, strict=False) if cell)
        for row in rows
    )
    return "\n".join(f"- {line}" for line in lines) or ", ".join(labels)


def _inline(parent: SyntaxTreeNode, marks: Marks) -> str:
    return "".join(_span(node, marks) for node in parent.children)


def _span(node: SyntaxTreeNode, marks: Marks) -> str:
    match node.type:
        case "softbreak" | "hardbreak":
            return "\n"
        case "link" | "image":
            label, url = _inline(node, marks), str(node.attrs.get("href") or node.attrs.get("src") or "")
            if label in (url, url.removeprefix("mailto:"), url.removeprefix("tel:")) or not url:
                return label
            return f"{label} ({url})" if label else url
        case "strong" | "em" | "s":
            # The stars of 2*3*4 are no emphasis.
            before = node.previous_sibling
            in_a_word = before is not None and before.type == "text" and before.content[-1:].isalnum()
            return _marked(_inline(node, marks), node.markup if in_a_word else marks.get(node.type, ""))
    return _marked(node.content, marks.get(node.type, ""))


def _marked(text: str, mark: str) -> str:
    return f"{mark}{text}{mark}" if text else ""
