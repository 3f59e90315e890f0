from django.db import migrations, models
from django.db.models import Case, Exists, F, OuterRef, Value, When
from django.db.models.functions import Concat, Left, Substr


def fill_identities(apps, schema_editor):
    """Of two contacts that turn out to share a number, the one without the 9 is marked as the duplicate."""

    def with_nine_after(length):
        return Concat(Left("whatsapp_number", length), Value("9"), Substr("whatsapp_number", length + 1))

    contacts = apps.get_model("contacts", "Contact")._base_manager.using(schema_editor.connection.alias)
    identity = Case(
        When(whatsapp_number__regex=r"^\+54[1-8][0-9]{9}$", then=with_nine_after(3)),
        When(whatsapp_number__regex=r"^\+55[0-9]{2}[6-9][0-9]{7}$", then=with_nine_after(5)),
        default=F("whatsapp_number"),
        output_field=models.CharField(),
    )
    numbered = contacts.exclude(whatsapp_number="")
    twins = numbered.filter(workspace=OuterRef("workspace"), whatsapp_number=OuterRef("identity"))
    respelled = numbered.annotate(identity=identity).exclude(identity=F("whatsapp_number"))
    respelled.filter(Exists(twins)).update(is_duplicate=True)
    numbered.update(whatsapp_identity=identity)


class Migration(migrations.Migration):
    dependencies = [
        ("contacts", "0002_column_names"),
        ("workspaces", "0002_invitations"),
    ]

    operations = [
        migrations.AddField(
            model_name="contact",
            name="is_duplicate",
            field=models.BooleanField(
                db_default=False, default=False, editable=False, verbose_name="creado como repetido"
            ),
        ),
        migrations.AddField(
            model_name="contact",
            name="whatsapp_identity",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                editable=False,
                max_length=40,
                verbose_name="WhatsApp para comparar",
            ),
        ),
        migrations.AddIndex(
            model_name="contact",
            index=models.Index(fields=["workspace", "whatsapp_identity"], name="contact_by_whatsapp"),
        ),
        migrations.AddIndex(
            model_name="contact",
            index=models.Index(
                condition=models.Q(("is_duplicate", True)), fields=["workspace"], name="contact_duplicates"
            ),
        ),
        migrations.AddConstraint(
            model_name="contact",
            constraint=models.UniqueConstraint(
                condition=models.Q(models.Q(("whatsapp_identity", ""), _negated=True), ("is_duplicate", False)),
                fields=("workspace", "whatsapp_identity"),
                name="unique_whatsapp_identity",
            ),
        ),
        migrations.RunPython(fill_identities, migrations.RunPython.noop),
    ]
