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
        return MASK


class CredentialSerializer(ModelSerializer):
    hosts = serializers.ListField(
        child=Text(), min_length=1, max_length=MAX_HOSTS, help_text="The only hosts that it may be sent to."
    )
    secret = MaskedField(
        help_text=f"The token, password, key or client secret. A read shows `{MASK}`; writing that keeps it."
    )

    class Meta:
        model = Credential
        fields = ["id", "name", "kind", "hosts", "username", "key_name", "token_url", "scope", "secret"]
        fields += ["created_at", "updated_at"]
        help_texts = {
            "name": "Unique in the workspace.",
            "kind": "`header` and `query` carry an API key; `oauth2` is client credentials.",
            "username": "The user of `basic`, or the client id of `oauth2`.",
            "key_name": "The header or query parameter of an API key.",
            "token_url": "Where `oauth2` gets its token.",
            "scope": "The scope that `oauth2` asks for.",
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
