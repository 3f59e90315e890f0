from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from tests.support.pages import form_data, resubmit, url
from tests.workspaces.sheets.helpers import finish, imported, stored, upload
from workspaces.sheets.limits import MAX_FILE_BYTES
from workspaces.sheets.models import ContactImport, RowBatch

FILE = "Nombre;Correo;Obra social\nIñaki;inaki@example.com;OSDE\nEva;sin-arroba;IOMA\n"


def test_an_admin_uploads_reviews_imports_and_gets_the_rejected_rows(site, page, workspace, owner):
    site.sign_in(page, owner)
    page.goto(site.url + url(workspace, "contact-list"))
    page.get_by_role("link", name="Importar").click()
    file = {"name": "pacientes.csv", "mimeType": "text/csv", "buffer": FILE.encode("cp1252")}
    page.get_by_label("Archivo CSV o XLSX").set_input_files(file)
    page.get_by_role("button", name="Continuar").click()

    expect(page.locator("#preview")).to_contain_text("Iñaki")
    page.get_by_label("Obra social").select_option(label="Propiedad nueva: Texto")
    expect(page.locator("#preview")).to_contain_text("OSDE")
    assert stored() == []
    page.get_by_role("button", name="Importar 2 filas").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Descargar las rechazadas").click()

    assert '"Eva","sin-arroba","IOMA"' in Path(download.value.path()).read_text()
    assert stored() == [{"firstName": "Iñaki", "email": "inaki@example.com", "obra_social": "OSDE"}]


def test_columns_that_cannot_work_are_refused_and_stay_as_chosen(studio, workspace):
    job = finish(upload(workspace, FILE))
    chosen = {"column-0": "lastName", "column-1": "lastName", "column-2": "borrada"}

    page = resubmit(studio, url(workspace, "contact-import-detail", job.pk), **chosen)

    assert set(page.context["form"].errors) == {"__all__", "column-1", "column-2"}
    assert form_data(page)["column-1"] == "lastName"
    assert ContactImport.objects.get().status == "ready"


def test_a_file_without_a_header_loses_no_row(studio, workspace):
    job = finish(upload(workspace, "Ana,ana@example.com\nEva,eva@example.com"))

    resubmit(studio, url(workspace, "contact-import-detail", job.pk), **{"column-1": "email"})

    assert finish(job).created == 2


def test_a_second_admin_is_told_that_it_had_started(studio, workspace):
    job = imported(workspace, FILE)

    page = studio.post(url(workspace, "contact-import-detail", job.pk), {"column-0": "email"}, follow=True)

    assert "ya había empezado" in page.text


def test_a_refused_file_says_why(studio, workspace):
    large = SimpleUploadedFile("grande.csv", b"a" * (MAX_FILE_BYTES + 1))
    failed = finish(upload(workspace, "Correo\n"))

    assert "más de 20 MB" in studio.post(url(workspace, "contact-import-create"), {"file": large}).text
    assert "no tiene filas" in studio.get(url(workspace, "contact-import-detail", failed.pk)).text


def test_discarding_deletes_the_rows(studio, workspace):
    job = finish(upload(workspace, FILE))

    studio.post(url(workspace, "contact-import-delete", job.pk))

    assert not RowBatch.objects.exists()
    assert "Esta importación ya no existe" in studio.get(url(workspace, "contact-import-detail", job.pk)).text
