from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tools", "0004_fetched_tokens"),
    ]

    operations = [
        migrations.AddField(
            model_name="toolcall",
            name="location",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="redirige a"),
        ),
    ]
