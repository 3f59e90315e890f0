from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import Resource, operation
from studio.shapes.inputs import Input, as_choice, as_text
from studio.shapes.listing import Listing, where
from studio.shapes.schema import ID, TIMES, Shape, array, choice, text
from tools.credentials.services import MAX_HOSTS, credential_create, credential_delete, credential_update
from tools.models import Credential, CredentialKind
from workspaces.encryption import MASK

_FIELDS = {
    "name": text("Unique in the workspace.", minLength=1, maxLength=100),
    "kind": choice("`header` and `query` carry an API key; `oauth2` is client credentials.", CredentialKind.values),
    "hosts": array("The only hosts that it may be sent to.", {"type": "string"}, minItems=1, maxItems=MAX_HOSTS),
    "username": text("The user of `basic`, or the client id of `oauth2`."),
    "keyName": text("The header or query parameter of an API key."),
    "tokenUrl": text("Where `oauth2` gets its token."),
    "scope": text("The scope that `oauth2` asks for."),
    "secret": text(f"The token, password, key or client secret. A read shows `{MASK}`; writing that keeps it."),
}
_CREDENTIAL = Shape("Credential", {**ID, **_FIELDS, **TIMES}, secret=lambda credential: MASK)
_CREDENTIALS = Listing(
    _CREDENTIAL,
    {"name": where("name", as_text(text("Exactly this name."))), "kind": where("kind", as_choice(_FIELDS["kind"]))},
)
_NEW = Input(
    _FIELDS,
    ["name", "kind", "hosts", "secret"],
    "NewCredential",
    {"name": "Tienda", "kind": "bearer", "hosts": ["api.example.com"], "secret": "your-token"},
)
_CHANGES = Input(_FIELDS, title="CredentialChanges", example={"secret": "your-new-token"})


class CredentialList(Resource):
    @operation("listCredentials", "List credentials", {200: _CREDENTIALS.schema}, query=_CREDENTIALS.input)
    def get(self, request: Request) -> Response:
        return self.page(_CREDENTIALS, Credential.objects.all())

    @operation("createCredential", "Store a credential", {201: _CREDENTIAL.schema}, body=_NEW)
    def post(self, request: Request) -> Response:
        credential = credential_create(workspace=self.caller.workspace, values=self.values, actor=self.caller.actor)
        return Response(_CREDENTIAL.of(credential), 201)


class CredentialDetail(Resource):
    @operation("getCredential", "Read a credential", {200: _CREDENTIAL.schema})
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(_CREDENTIAL.of(Credential.objects.get(pk=pk)))

    @operation("updateCredential", "Change or rotate a credential", {200: _CREDENTIAL.schema}, body=_CHANGES)
    def patch(self, request: Request, pk: UUID) -> Response:
        """A new host, kind or token URL needs the secret again."""
        credential = credential_update(
            credential=Credential.objects.get(pk=pk), changes=self.values, actor=self.caller.actor
        )
        return Response(_CREDENTIAL.of(credential))

    @operation("deleteCredential", "Delete a credential", {204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Refused while a tool uses it."""
        credential_delete(credential=Credential.objects.get(pk=pk), actor=self.caller.actor)
        return Response(status=204)


urlpatterns = [
    path("credentials/", CredentialList.as_view(), name="api-credentials"),
    path("credentials/<uuid:pk>/", CredentialDetail.as_view(), name="api-credential"),
]
