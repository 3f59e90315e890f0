from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("contacts", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="contact",
            name="search_text",
            field=models.TextField(blank=True, editable=False, verbose_name="texto de búsqueda"),
        ),
    ]
