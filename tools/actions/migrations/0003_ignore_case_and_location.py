from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("actions", "0002_column_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="attempt",
            name="location",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="redirige a"),
        ),
        migrations.AddField(
            model_name="propertyaction",
            name="ignore_case",
            field=models.BooleanField(db_default=False, default=False, verbose_name="sin distinguir mayúsculas"),
        ),
    ]
