"""Reading Studio's pages as a browser would, without one."""

import re
from html.parser import HTMLParser

from django.urls import reverse


def url(workspace, name, *args):
    return reverse(name, args=[workspace.pk, *args])


class _Controls(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values = {}
        self._open = None
        self._in_template = False

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self._in_template |= tag == "template"
        if self._in_template:
            return
        if tag == "input" and "name" in attrs:
            if attrs.get("type") not in ("checkbox", "radio"):
                self.values[attrs["name"]] = attrs.get("value", "")
            elif "checked" in attrs:
                self.values[attrs["name"]] = attrs.get("value", "on")
        elif tag in ("textarea", "select"):
            self._open = (tag, attrs["name"])
            self.values.update({attrs["name"]: ""} if tag == "textarea" else {})
        elif tag == "option" and self._open and ("selected" in attrs or self._open[1] not in self.values):
            self.values[self._open[1]] = attrs["value"]

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]] = re.sub(r"\r?\n", "\r\n", data.removeprefix("\n"))

    def handle_endtag(self, tag):
        self._in_template &= tag != "template"
        if tag in ("textarea", "select"):
            self._open = None


def form_data(response):
    """What the page's controls would submit, untouched."""
    return _values_in(response.text)


def forms_in(response, address):
    """The same for each form that posts to `address`, in the order of the page."""
    path = address.partition("?")[0]
    found = re.findall(r'<form method="post"(?: action="([^"?]*))?(.*?)</form>', response.text, re.DOTALL)
    return [_values_in(f"<form {html}") for action, html in found if (action or response.request["PATH_INFO"]) == path]


def _values_in(html):
    controls = _Controls()
    controls.feed(html)
    return controls.values


def resubmit(client, address, /, **changes):
    """Open a form, change some fields and send it."""
    return client.post(address, form_data(client.get(address)) | changes)
