import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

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
            name="PropertyAction",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                ("name", models.CharField(max_length=100, verbose_name="nombre")),
                ("codename", models.CharField(max_length=64, verbose_name="propiedad")),
                ("when_value", models.JSONField(blank=True, null=True, verbose_name="valor")),
                ("url", models.TextField(verbose_name="URL")),
                ("headers", workspaces.fields.VerbatimJSONField(blank=True, default=dict, verbose_name="headers")),
                ("header_values", workspaces.encryption.SecretField(blank=True, editable=False, null=True)),
                ("enabled", models.BooleanField(default=True, verbose_name="activa")),
                ("signing_secret", workspaces.encryption.SecretField(blank=True, editable=False, null=True)),
                ("previous_signing_secret", workspaces.encryption.SecretField(blank=True, editable=False, null=True)),
                ("signing_secret_shown_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("updated_at", models.DateTimeField(auto_now=True, verbose_name="último cambio")),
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
                "verbose_name": "acción",
                "verbose_name_plural": "acciones",
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                ("body", models.TextField(verbose_name="contenido")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pendiente"),
                            ("sending", "Enviando"),
                            ("delivered", "Entregado"),
                            ("failed", "Falló"),
                            ("cancelled", "Cancelado"),
                        ],
                        default="pending",
                        max_length=10,
                        verbose_name="estado",
                    ),
                ),
                ("due_at", models.DateTimeField(blank=True, null=True, verbose_name="próximo paso")),
                ("attempt_count", models.PositiveIntegerField(default=0, verbose_name="intentos")),
                (
                    "attempts_before_resend",
                    models.PositiveIntegerField(default=0, verbose_name="intentos antes del reenvío"),
                ),
                (
                    "contact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="contacts.contact",
                        verbose_name="contacto",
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
                (
                    "action",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="actions.propertyaction",
                        verbose_name="acción",
                    ),
                ),
            ],
            options={
                "verbose_name": "envío",
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                ("number", models.PositiveIntegerField(verbose_name="número")),
                ("host", models.TextField(verbose_name="destino")),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("sending", "Esperando la respuesta"),
                            ("success", "Recibido"),
                            ("http_error", "El servidor respondió con un error"),
                            ("redirect", "El servidor redirige a otra dirección: usa la URL final"),
                            ("gone", "El servidor avisa que esta URL ya no existe"),
                            ("blocked", "Bloqueado: la dirección no es pública"),
                            ("dns", "No se encontró el dominio"),
                            ("tls", "No se pudo establecer una conexión segura: revisa el certificado"),
                            ("connection", "Falló la conexión"),
                            ("timeout", "El servidor no respondió a tiempo"),
                            ("interrupted", "Se interrumpió: no se sabe si llegó"),
                            ("unreadable_secret", "No se pudieron descifrar los headers o el secreto de firma"),
                        ],
                        default="sending",
                        max_length=20,
                        verbose_name="resultado",
                    ),
                ),
                ("status_code", models.PositiveSmallIntegerField(blank=True, null=True, verbose_name="código HTTP")),
                ("response", models.TextField(blank=True, verbose_name="respuesta")),
                ("duration_ms", models.PositiveIntegerField(blank=True, null=True, verbose_name="duración")),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="workspaces.workspace",
                        verbose_name="espacio de trabajo",
                    ),
                ),
                (
                    "delivery",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="actions.delivery",
                        verbose_name="envío",
                    ),
                ),
            ],
            options={
                "verbose_name": "intento",
                "indexes": [models.Index(fields=["-created_at"], name="attempt_newest")],
                "constraints": [models.UniqueConstraint(fields=("delivery", "number"), name="unique_attempt_number")],
            },
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["action", "-created_at"], name="delivery_recent"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["workspace", "created_at"], name="delivery_age"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["-created_at"], name="delivery_newest"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["action", "status", "due_at"],
                name="delivery_due",
            ),
        ),
    ]
