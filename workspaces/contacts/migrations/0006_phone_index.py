from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("contacts", "0005_deleted_properties"),
        ("workspaces", "0003_sent_forms"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="contact",
            index=models.Index(
                condition=models.Q(("phone_number", ""), _negated=True),
                fields=["workspace", "phone_number"],
                name="contact_by_phone",
            ),
        ),
    ]
