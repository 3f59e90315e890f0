import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import tools.integrations.models
import workspaces.encryption
import workspaces.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("contacts", "0001_initial"),
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Connection",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                (
                    "provider",
                    models.CharField(
                        choices=[("gohighlevel_booking", "GoHighLevel"), ("tiendanube", "Tienda Nube")],
                        max_length=24,
                        verbose_name="servicio",
                    ),
                ),
                ("account_id", models.CharField(max_length=64, verbose_name="ID de la cuenta")),
                ("account_name", models.TextField(blank=True, verbose_name="cuenta")),
                ("details", workspaces.fields.VerbatimJSONField(blank=True, default=dict)),
                ("checked_at", models.DateTimeField(verbose_name="última comprobación")),
                (
                    "problem",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("token_rejected", "Token rechazado"),
                            ("scope_missing", "Falta un permiso"),
                            ("unpaid", "Pago pendiente"),
                        ],
                        max_length=16,
                        verbose_name="problema",
                    ),
                ),
                ("connected_by", models.CharField(blank=True, max_length=254, verbose_name="conectada por")),
                ("calendar_ids", models.JSONField(blank=True, default=list, verbose_name="calendarios")),
                ("allow_chat_booking", models.BooleanField(default=False, verbose_name="agendar en el chat")),
                ("access_token", workspaces.encryption.SecretField(editable=False)),
                ("refresh_token", workspaces.encryption.SecretField(blank=True, editable=False, null=True)),
                ("token_expires_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("token_version", models.PositiveIntegerField(default=0, editable=False)),
                ("refreshing_until", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="workspaces.workspace",
                        verbose_name="espacio de trabajo",
                    ),
                ),
            ],
            options={
                "verbose_name": "conexión",
                "verbose_name_plural": "conexiones",
            },
        ),
        migrations.CreateModel(
            name="ConnectLink",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                (
                    "provider",
                    models.CharField(
                        choices=[("gohighlevel_booking", "GoHighLevel"), ("tiendanube", "Tienda Nube")],
                        max_length=24,
                        verbose_name="servicio",
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True, verbose_name="huella")),
                ("expires_at", models.DateTimeField(verbose_name="vencimiento")),
                ("created_by", models.CharField(blank=True, max_length=254, verbose_name="creado por")),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="workspaces.workspace",
                        verbose_name="espacio de trabajo",
                    ),
                ),
            ],
            options={
                "verbose_name": "enlace de conexión",
                "verbose_name_plural": "enlaces de conexión",
            },
        ),
        migrations.CreateModel(
            name="Customer",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                ("identity", models.CharField(max_length=254, verbose_name="teléfono o correo")),
                ("remote_id", models.CharField(blank=True, max_length=128, verbose_name="ID en GoHighLevel")),
                ("busy_until", models.DateTimeField(blank=True, null=True, verbose_name="en uso hasta")),
                (
                    "connection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="integrations.connection",
                        verbose_name="conexión",
                    ),
                ),
                (
                    "contact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="contacts.contact", verbose_name="contacto"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="workspaces.workspace",
                        verbose_name="espacio de trabajo",
                    ),
                ),
            ],
            options={
                "verbose_name": "cliente de GoHighLevel",
                "verbose_name_plural": "clientes de GoHighLevel",
            },
        ),
        migrations.CreateModel(
            name="Booking",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                ("identity_unproved", models.BooleanField(default=False, verbose_name="sin WhatsApp")),
                ("calendar_id", models.CharField(max_length=128, verbose_name="calendario")),
                ("starts_at", models.DateTimeField(verbose_name="inicio")),
                (
                    "appointment_id",
                    models.CharField(blank=True, db_index=True, max_length=128, verbose_name="ID en GoHighLevel"),
                ),
                (
                    "awaited_until",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="respuesta esperada hasta"),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="workspaces.workspace",
                        verbose_name="espacio de trabajo",
                    ),
                ),
                (
                    "customer",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=tools.integrations.models.keep_if_unproved,
                        related_name="bookings",
                        to="integrations.customer",
                        verbose_name="cliente",
                    ),
                ),
            ],
            options={
                "verbose_name": "cita",
            },
        ),
        migrations.AddConstraint(
            model_name="connection",
            constraint=models.UniqueConstraint(fields=("workspace", "provider"), name="one_connection_per_provider"),
        ),
        migrations.AddIndex(
            model_name="customer",
            index=models.Index(fields=["-created_at"], name="customer_newest"),
        ),
        migrations.AddConstraint(
            model_name="customer",
            constraint=models.UniqueConstraint(
                fields=("connection", "contact", "identity"), name="one_customer_per_identity"
            ),
        ),
        migrations.AddIndex(
            model_name="booking",
            index=models.Index(fields=["-created_at"], name="booking_newest"),
        ),
        migrations.AddIndex(
            model_name="booking",
            index=models.Index(fields=["workspace", "starts_at"], name="booking_start"),
        ),
    ]
