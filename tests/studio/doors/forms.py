"""Each route's sample, sent as a browser would send it: from a page, with that page's hidden fields."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.urls import reverse

from tests.studio.doors.samples import PAGES, filled
from tests.support.pages import form_data, forms_in
from tests.support.routes import routes

# htmx sends these, so their page stays as it is whatever the answer.
SENT_IN_PLACE = {
    "agent-diagnosis",
    "agent-try",
    "inbox-read",
    "model-check",
    "tool-filter-preview",
    "tool-signing-secret",
    "tool-test",
}


@dataclass(frozen=True)
class Posted:
    name: str
    address: str
    typed: dict
    has_page: bool
    inert: bool
    workspace_id: str

    def open(self, client):
        """The untouched values of the page's form. A button's page is not known, so it borrows a form's tokens."""
        if self.has_page and (forms := forms_in(client.get(self.address, follow=True), self.address)):
            return max(forms, key=lambda form: len(form.keys() & self.typed.keys()))
        page = form_data(client.get(reverse("workspace-settings", args=[self.workspace_id])))
        return {name: page[name] for name in ("csrfmiddlewaretoken", "form_ticket")}


def posted_forms(ids):
    for route in routes():
        sample = PAGES.get(route.name)
        if sample and "POST" in sample.methods and route.name not in SENT_IN_PLACE:
            address = f"{route.address(ids)}?{urlencode(filled(sample.query, ids))}".removesuffix("?")
            has_page = "GET" in sample.methods or route.name == "integration-booking"
            typed = {name: str(value) for name, value in filled(sample.body, ids).items()}
            yield Posted(route.name, address, typed, has_page, sample.inert, ids["workspace"])
