from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.utils import timezone

from tests.workspaces.sheets.helpers import counts, finish, imported, reasons, step, stored, upload
from tools.actions.models import Delivery
from tools.actions.services import action_create
from workspaces.contacts.models import Contact, PropertyDefinition
from workspaces.contacts.search import search_contacts
from workspaces.contacts.services import property_definition_delete
from workspaces.contacts.sources import sources_of
from workspaces.scoping import in_workspace
from workspaces.sheets import importing
from workspaces.sheets.limits import KEPT_FOR, MAX_ACTIVE_IMPORTS, MAX_ATTEMPTS
from workspaces.sheets.models import ContactImport, RowBatch, Upload
from workspaces.sheets.services import contact_import_start, contact_import_stop
from workspaces.sheets.tasks import sweep

pytestmark = pytest.mark.both_databases

MIXED = """Nombre,WhatsApp,Teléfono,Correo,DNI
Ana,+52 1 55 1234 5678,,,1
Eva,,,EVA@example.com,2
Luis,,+54 11 4555-0100,,3
Rosa,,+54 11 4555-0100,,4
Hijo de Ana,+52 55 1234 5678,,,5
Nadie,,,,6
Luis,,+54 11 4555-0100,,7
"""


@pytest.fixture
def small_steps(monkeypatch):
    """Each task imports two rows."""
    monkeypatch.setattr(importing, "BATCH_ROWS", 2)
    monkeypatch.setattr(importing, "SECONDS_PER_TASK", 0)


def let_time_pass(time=timedelta(0)):
    ContactImport.objects.update(due_at=timezone.now() - time)


def test_a_dry_run_foretells_the_import_and_a_second_import_changes_nothing(workspace, definitions, small_steps):
    dry = imported(workspace, MIXED, dry_run=True)
    assert stored() == []

    first = imported(workspace, MIXED)
    after_the_first = list(Contact.objects.order_by("pk").values())
    second = imported(workspace, MIXED)

    assert counts(dry) == counts(first) == (4, 0, 0, 3)
    assert counts(second) == (0, 0, 4, 3)
    assert reasons(dry) == reasons(first) == reasons(second)
    assert ("fila 2" in reasons(first)[6], "Falta" in reasons(first)[7], "fila 4" in reasons(first)[8]) == (True,) * 3
    assert list(Contact.objects.order_by("pk").values()) == after_the_first


def test_an_update_keeps_what_the_row_leaves_empty_and_the_stored_spelling(workspace, add):
    ana = add(first_name="Ana", last_name="Paz", whatsapp_number="+525512345678", properties={"dni": "1", "puntos": 3})
    created_at = ana.created_at

    job = imported(workspace, "Nombre,Apellido,WhatsApp,Correo,DNI,Puntos\nAnita,,+5215512345678,a@example.com,,4")

    ana.refresh_from_db()
    assert counts(job) == (0, 1, 0, 0)
    assert (str(ana), ana.whatsapp_number, ana.properties) == ("Anita Paz", "+525512345678", {"dni": "1", "puntos": 4})
    from_the_file = {
        name for name, source in sources_of(ana).items() if (source.kind, source.name) == ("import", job.name)
    }
    assert from_the_file == {"firstName", "email", "puntos"}
    assert list(search_contacts(Contact.objects.all(), "anita")) == [ana]
    assert ana.created_at == created_at


def test_a_row_that_could_be_two_people_changes_neither(workspace, add):
    add(whatsapp_number="+573001112233")
    add(email="eva@example.com")
    add(email="b@example.com", instagram_username="b")
    before = stored()

    job = imported(workspace, "WhatsApp,Correo,Instagram\n+573001112233,eva@example.com,\n,b@example.com,otro\n")

    assert list(reasons(job).values()) == ["Estos datos corresponden a contactos distintos."] * 2
    assert stored() == before


def test_a_phone_finds_the_contact_who_writes_from_it(workspace, add):
    add(first_name="Ana", whatsapp_number="+573001112233")

    assert counts(imported(workspace, "Teléfono,Puntos\n+573001112233,5")) == (0, 1, 0, 0)


def test_a_column_of_full_names_does_not_repeat_the_surname(workspace, add):
    add(first_name="Ana", last_name="Paz", phone_number="+573001112233")

    for _ in range(2):
        assert counts(imported(workspace, "Nombre completo,Teléfono\nANA PAZ,+573001112233")) == (0, 0, 1, 0)


def test_another_workspaces_contact_is_not_found_even_by_its_id(workspace, other_workspace, add):
    ana = add(first_name="Ana", email="ana@example.com")
    with in_workspace(other_workspace.pk):
        job = imported(other_workspace, f"Nombre,Correo,ID Puente\nOtra,ana@example.com,{ana.pk}")

    assert counts(job) == (1, 0, 0, 0)
    assert stored() == [{"firstName": "Ana", "email": "ana@example.com"}]


@pytest.mark.parametrize("asked", [False, True])
def test_actions_fire_only_if_asked(workspace, definitions, actor, endpoint, asked):
    action_create(workspace=workspace, values={"name": "CRM", "codename": "dni", "url": endpoint.url("/")}, actor=actor)
    job = finish(upload(workspace, "Correo,DNI\na@example.com,1\nb@example.com,\n"))

    finish(contact_import_start(job=job, targets=job.targets, fire_actions=asked, actor=actor))

    assert list(Delivery.objects.values_list("contact__email", flat=True)) == ["a@example.com"] * asked


def test_a_column_becomes_a_property_once(workspace, definitions, actor):
    job = finish(upload(workspace, "Correo,Año de alta,DNI\na@example.com,2020,7\n"))
    start = {"job": job, "targets": ["email", "+number", "+text"], "fire_actions": False, "actor": actor}

    finish(contact_import_start(**start))
    with pytest.raises(ValidationError, match="ya había empezado"):
        contact_import_start(**start)

    assert stored() == [{"email": "a@example.com", "anio_de_alta": 2020, "dni_2": "7"}]
    assert PropertyDefinition.objects.count() == len(definitions) + 2


@pytest.mark.parametrize("tasks_before", [0, 2], ids=["while reading", "while importing"])
def test_another_worker_goes_on_where_one_died(workspace, definitions, small_steps, monkeypatch, tasks_before):
    job = upload(workspace, MIXED, unattended=True)
    for _ in range(tasks_before):
        step(job)
    save = importing._save_progress

    def die_in_the_second_batch(row):
        if row.batches.count() == 2 or tasks_before:
            raise SystemExit
        save(row)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(importing, "_save_progress", die_in_the_second_batch)
        step(job)
    assert step(job).done == Contact.objects.count() == tasks_before

    let_time_pass()
    assert counts(finish(job)) == (4, 0, 0, 3)


def test_the_sweep_wakes_an_import_that_nobody_works_on(workspace, worker):
    job = ContactImport.objects.create(workspace=workspace, is_unattended=True)
    Upload.objects.create(workspace=workspace, contact_import=job, content=b"Correo\na@example.com")

    sweep()
    worker.drain()

    assert stored() == [{"email": "a@example.com"}]


def test_a_file_that_keeps_killing_its_worker_is_given_up(workspace):
    job = upload(workspace, MIXED)
    ContactImport.objects.update(attempts=MAX_ATTEMPTS)

    assert (step(job).error_code, Upload.objects.count()) == ("interrupted", 0)


def test_a_customer_who_arrives_between_matching_and_writing_makes_the_batch_start_again(workspace, add, monkeypatch):
    plan, raced = importing.plan_lines, []

    def plan_then_race(*args, **options):
        planned = plan(*args, **options)
        raced or raced.append(add(email="a@example.com"))
        return planned

    monkeypatch.setattr(importing, "plan_lines", plan_then_race)

    assert imported(workspace, "Correo,Nombre\na@example.com,Ana").status == "done"
    assert stored() == [{"email": "a@example.com", "firstName": "Ana"}]


@pytest.mark.django_db(transaction=True)
def test_two_imports_of_one_file_at_once_add_each_person_once(workspace, small_steps):
    file = "Nombre,Teléfono\n" + "".join(f"Ana,+5730011122{number:02}\n" for number in range(20))

    def run(job):
        try:
            with in_workspace(workspace.pk):
                return finish(job).created
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        created = sum(pool.map(run, [upload(workspace, file, unattended=True) for _ in range(2)]))

    assert created == Contact.objects.count() == 20


def test_deleting_a_property_meanwhile_ends_the_import(workspace, definitions, small_steps, actor):
    job = step(step(upload(workspace, MIXED, unattended=True)))

    property_definition_delete(definition=definitions["dni"], actor=actor)

    assert (step(job).error_code, job.done) == ("property_changed", 2)


def test_stopping_keeps_the_contacts_and_drops_the_other_rows(workspace, definitions, small_steps, actor):
    job = step(step(upload(workspace, MIXED, unattended=True)))

    contact_import_stop(job=job, actor=actor)

    assert (step(job).status, Contact.objects.count()) == ("stopped", 2)
    assert "Luis" not in str(list(RowBatch.objects.values()))


def test_only_rejected_rows_outlive_the_import_and_only_for_a_day(workspace, definitions):
    imported(workspace, MIXED)
    finish(upload(workspace, "Correo\nsin-confirmar@example.com"))
    sweep()
    left = str(list(RowBatch.objects.values())).lower()

    assert ("nadie" in left, "sin-confirmar" in left, "eva" in left, Upload.objects.count()) == (True, True, False, 0)

    let_time_pass(KEPT_FOR + timedelta(seconds=1))
    sweep()
    assert (ContactImport.objects.count(), RowBatch.objects.count()) == (0, 0)


def test_a_workspace_runs_a_few_imports_at_once_and_others_have_their_own_share(workspace, other_workspace):
    for _ in range(MAX_ACTIVE_IMPORTS):
        upload(workspace, MIXED)

    with pytest.raises(ValidationError, match="en curso"):
        upload(workspace, MIXED)
    assert upload(other_workspace, MIXED).is_active
