import re
from typing import Any

from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workspaces.contacts.identities import phone_identity
from workspaces.models import WorkspaceOwned
from workspaces.text import snake_case
from workspaces.validation import Problems, refusal

# The name used in placeholders and the API, and the column that holds it.
BUILT_IN_FIELDS = {
    "firstName": "first_name",
    "lastName": "last_name",
    "whatsappNumber": "whatsapp_number",
    "phoneNumber": "phone_number",
    "email": "email",
    "instagramUsername": "instagram_username",
}
# A channel finds its customer by these, so no two contacts may share one.
IDENTITY_FIELDS = ("whatsapp_number", "email", "instagram_username")

CODENAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")


class PropertyType(models.TextChoices):
    TEXT = "text", _("Texto")
    NUMBER = "number", _("Número")
    BOOLEAN = "boolean", _("Sí o no")
    DATE = "date", _("Fecha")


class PropertyDefinition(WorkspaceOwned):
    codename = models.CharField(_("código"), max_length=64)
    label = models.CharField(_("etiqueta"), max_length=100)
    type = models.CharField(_("tipo"), max_length=10, choices=PropertyType, default=PropertyType.TEXT)

    class Meta:
        verbose_name = _("propiedad")
        verbose_name_plural = _("propiedades")
        constraints = [models.UniqueConstraint(fields=["workspace", "codename"], name="unique_property_codename")]

    def __str__(self) -> str:
        return self.label

    def clean(self) -> None:
        if not self.codename:
            return
        if not CODENAME.fullmatch(self.codename):
            message = gettext("Usa solo letras sin acentos, números y guiones bajos. Por ejemplo: %(suggestion)s")
            raise refusal("codename", "invalid", message % {"suggestion": snake_case(self.codename) or "dni"})
        if self.codename in BUILT_IN_FIELDS:
            raise refusal("codename", "reserved", gettext("Todos los contactos ya tienen este campo."))
        if self.has_twin(codename=self.codename):
            raise refusal("codename", "unique", gettext("Ya existe una propiedad con este código."))


class DeletedProperty(WorkspaceOwned):
    """A deleted property whose values some contacts still hold. The row goes with the last of them."""

    codename = models.CharField(_("código"), max_length=64)
    # Contacts are cleared in the order of their creation.
    cleared_until = models.DateTimeField(_("borrada en los contactos creados hasta"), null=True, blank=True)

    class Meta:
        verbose_name = _("propiedad en borrado")
        verbose_name_plural = _("propiedades en borrado")

    def __str__(self) -> str:
        return self.codename


class Contact(WorkspaceOwned):
    first_name = models.CharField(_("nombre"), max_length=150, blank=True)
    last_name = models.CharField(_("apellido"), max_length=150, blank=True)
    whatsapp_number = models.CharField(_("WhatsApp"), max_length=40, blank=True)
    # What a WhatsApp number is matched by. `save` fills it in; a bulk write must call `match_whatsapp` first.
    whatsapp_identity = models.CharField(
        _("WhatsApp para comparar"), max_length=40, blank=True, db_default="", default="", editable=False
    )
    # Stored beside another contact with the same identity, when each spelling still counted as a number of its own.
    is_duplicate = models.BooleanField(_("creado como repetido"), db_default=False, default=False, editable=False)
    phone_number = models.CharField(_("teléfono"), max_length=40, blank=True)
    email = models.EmailField(_("correo electrónico"), blank=True)
    instagram_username = models.CharField(_("usuario de Instagram"), max_length=150, blank=True)
    properties = models.JSONField(_("propiedades"), default=dict, blank=True)
    # By codename. `sources.py` reads and writes it.
    sources = models.JSONField(_("origen de cada dato"), db_default={}, default=dict, blank=True, editable=False)
    search_text = models.TextField(_("texto de búsqueda"), blank=True, editable=False)
    updated_at = models.DateTimeField(_("último cambio"), auto_now=True)

    class Meta:
        verbose_name = _("contacto")
        indexes = [
            models.Index(fields=["workspace", "-created_at"], name="contact_recent"),
            models.Index(fields=["workspace", "whatsapp_identity"], name="contact_by_whatsapp"),
            models.Index(
                fields=["workspace", "phone_number"], condition=~models.Q(phone_number=""), name="contact_by_phone"
            ),
            models.Index(fields=["workspace"], condition=models.Q(is_duplicate=True), name="contact_duplicates"),
        ]
        constraints = [
            *(
                models.UniqueConstraint(
                    fields=["workspace", name], condition=~models.Q(**{name: ""}), name=f"unique_{name}"
                )
                for name in IDENTITY_FIELDS
            ),
            models.UniqueConstraint(
                fields=["workspace", "whatsapp_identity"],
                condition=~models.Q(whatsapp_identity="") & models.Q(is_duplicate=False),
                name="unique_whatsapp_identity",
            ),
        ]

    def __str__(self) -> str:
        return (
            f"{self.first_name} {self.last_name}".strip()
            or self.whatsapp_number
            or self.email
            or self.instagram_username
            or self.phone_number
            or gettext("Contacto sin nombre")
        )

    def save(self, **options: Any) -> None:
        self.match_whatsapp()
        if "whatsapp_number" in (fields := options.get("update_fields") or ()):
            options["update_fields"] = {*fields, "whatsapp_identity", "is_duplicate"}
        super().save(**options)

    def clean(self) -> None:
        self.match_whatsapp()
        problems = Problems()
        for name in IDENTITY_FIELDS:
            if getattr(self, name) and self._is_taken(name):
                problems.add(name, "unique", gettext("Otro contacto ya tiene este dato."))
        problems.raise_if_any()

    def _is_taken(self, name: str) -> bool:
        if name != "whatsapp_number":
            return self.has_twin(**{name: getattr(self, name)})
        sharing = Contact.objects.filter(workspace=self.workspace_id, whatsapp_identity=self.whatsapp_identity)
        numbers = dict(sharing.values_list("pk", "whatsapp_number"))
        had_it = numbers.pop(self.pk, None) is not None
        # Stored duplicates can still be edited, as long as each keeps its own spelling.
        return self.whatsapp_number in numbers.values() if had_it else bool(numbers)

    def match_whatsapp(self) -> None:
        if (identity := phone_identity(self.whatsapp_number)) != self.whatsapp_identity:
            self.whatsapp_identity, self.is_duplicate = identity, False

    def name_and_address(self) -> str:
        """Enough to tell namesakes apart."""
        address = self.whatsapp_number or self.phone_number or self.email or self.instagram_username
        name = f"{self.first_name} {self.last_name}".strip()
        return f"{name} · {address}" if name and address else str(self)

    def values_by_codename(self) -> dict[str, str | float | bool]:
        """Built-in and custom values together; an empty one is left out."""
        built_in = {codename: getattr(self, column) for codename, column in BUILT_IN_FIELDS.items()}
        return {**self.properties, **{codename: value for codename, value in built_in.items() if value}}
