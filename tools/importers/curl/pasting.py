"""Undoing what a terminal, a chat or a word processor does to a command."""

import re

_FENCE_OR_PROMPT = re.compile(
    r"^[ \t]*```\w*[ \t]*$"
    r"|^[ \t]*(?:(?:[\w.-]{1,40}@[^\n$#%]{1,200})?[$%]|root@[^\n$#%]{1,200}#|[>❯]|(?:PS )?[A-Z]:\\[^>\n]*>|PS>)"
    r"[ \t]*(?=curl)",
    re.MULTILINE,
)
_INLINE_CODE = re.compile(r"(`{1,3})(curl\s[^`]*)\1")
_LINK = re.compile(r"\[(https?://[^\s\[\]]{1,2000})\]\(\1\)|(?<!\S)<(https?://[^\s<>]{1,2000})>")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\xad"))
_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")
_LONG_DASH = re.compile(r"(?<!\S)[–—]-?(?=([a-z]{3})?)")
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)


def without_wrapping(text: str) -> str:
    text = _FENCE_OR_PROMPT.sub("", text.translate(_INVISIBLE))
    if code := _INLINE_CODE.fullmatch(text.strip()):
        text = code[2]
    return _LINK.sub(lambda link: link[1] or link[2], text)


def straightened(text: str) -> str:
    """A long dash stands for either `-` or `--`, which the length of the option's name tells apart."""
    return _LONG_DASH.sub(lambda dash: "--" if dash[1] else "-", text.translate(_STRAIGHT_QUOTES))


def mended_json(text: str) -> str:
    """Without a word processor's quotes, the backslashes that Windows PowerShell needs, and Postman's comments."""
    if '"' not in text:
        text = straightened(text)
    elif re.match(r'\s*\{\s*\\"', text):
        text = text.replace('\\"', '"')
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or "", text)
