from rest_framework import serializers

from studio.api.base import ModelResource, Services
from studio.serializers import strict
from studio.serializers.base import ModelSerializer, Text
from studio.serializers.lists import Filter, FilterSet
from tools.credentials.services import MAX_HOSTS, credential_create, credential_delete, credential_update
from tools.models import Credential, CredentialKind
from workspaces.encryption import MASK


class MaskedField(serializers.CharField):
    def get_attribute(self, instance: object) -> str:
        return MASK if super().get_attribute(instance) else ""


class CredentialSerializer(ModelSerializer):
    hosts = serializers.ListField(
        child=Text(), min_length=1, max_length=MAX_HOSTS, help_text="The only hosts that it may be sent to."
    )
    secret = MaskedField(
        help_text="The token, password, key or client secret, or the text of a service account's JSON key file. A read "
        f"shows `{MASK}`; writing that keeps it."
    )
    refresh_token = MaskedField(
        required=False,
        allow_blank=True,
        help_text="The first refresh token of `oauth2_refresh`, masked as `secret` is. Its successors are kept.",
    )

    class Meta:
        model = Credential
        fields = ["id", "name", "kind", "hosts", "username", "key_name", "token_url", "scope", "secret"]
        fields += ["token_header", "refresh_token", "created_at", "updated_at"]
        help_texts = {
            "name": "Unique in the workspace.",
            "kind": "`header` and `query` carry an API key; `oauth2` is client credentials; `placeholder` goes "
            "where a tool says `{{secret}}`.",
            "username": "The user of `basic`, the client id of OAuth2, or the address in a service account's file.",
            "key_name": "The header or query parameter of an API key.",
            "token_url": "Where a token is fetched. For a service account, it defaults to its file's `token_uri`.",
            "scope": "The scope that `oauth2` or `google_service_account` asks for.",
            "token_header": "A header that carries the fetched token alone, in place of `Authorization: Bearer`.",
        }


class CredentialFilters(FilterSet):
    name = Filter(strict.CharField(help_text="Exactly this name."))
    kind = Filter(strict.ChoiceField(CredentialKind.values))


class CredentialViewSet(ModelResource):
    model = Credential
    services = Services("credential", credential_create, credential_update, credential_delete)
    serializer_class = CredentialSerializer
    filterset_class = CredentialFilters
    descriptions = {
        "partial_update": "A new host, kind or token URL needs the secret again.",
        "destroy": "Refused while a tool uses it.",
    }
    examples = {
        "create": {"name": "Tienda", "kind": "bearer", "hosts": ["api.example.com"], "secret": "your-token"},
        "partial_update": {"secret": "your-new-token"},
    }
