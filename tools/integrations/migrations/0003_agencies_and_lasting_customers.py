import django.db.models.deletion
from django.db import migrations, models


def copy_account_ids(apps, schema_editor):
    connections = apps.get_model("integrations", "Connection")._base_manager.filter(pk=models.OuterRef("connection"))
    customers = apps.get_model("integrations", "Customer")._base_manager.using(schema_editor.connection.alias)
    customers.update(account_id=models.Subquery(connections.values("account_id")))


class Migration(migrations.Migration):
    dependencies = [
        ("integrations", "0002_column_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="connection",
            name="agency_id",
            field=models.CharField(
                blank=True, db_default="", default="", max_length=128, verbose_name="ID de la agencia"
            ),
        ),
        migrations.AddField(
            model_name="customer",
            name="account_id",
            field=models.CharField(db_default="", default="", max_length=64, verbose_name="ID de la cuenta"),
        ),
        migrations.AlterField(
            model_name="customer",
            name="connection",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="integrations.connection",
                verbose_name="conexión",
            ),
        ),
        migrations.RunPython(copy_account_ids, migrations.RunPython.noop),
    ]
