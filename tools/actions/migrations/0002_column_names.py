from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("actions", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="propertyaction",
            name="signing_secret_shown_at",
            field=models.DateTimeField(blank=True, editable=False, null=True, verbose_name="secreto de firma mostrado"),
        ),
    ]
