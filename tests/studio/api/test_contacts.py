from tests.support.api_client import refusals


def test_a_contact_is_found_however_its_number_is_written(api):
    created = api.post("contacts/find-or-create/", {"whatsappNumber": "+54 9 11 5555-0100", "firstName": "Ána"})
    api.post("contacts/", {"firstName": "Luis"})

    found = api.post("contacts/find-or-create/", {"whatsappNumber": "5491155550100", "firstName": "Otra"})

    assert (created.status_code, found.status_code, found.json()) == (201, 200, created.json())
    assert api.ids("contacts/?whatsappNumber=+5491155550100") == api.ids("contacts/", q="ana") == [found.json()["id"]]
    assert api.ids("contacts/", whatsappNumber="") == []
    assert refusals(api.get("contacts/", whatsappNumber="abc")) == {("whatsappNumber", "invalid")}
    assert refusals(api.post("contacts/find-or-create/", {"firstName": "Ana"})) == {(None, "required")}
    assert refusals(api.post("contacts/", {"whatsappNumber": "+5491155550100"})) == {("whatsappNumber", "unique")}


def test_properties_keep_their_codenames_and_merge(api):
    definition = api.post("property-definitions/", {"codename": "nro_socio", "label": "Socio", "type": "number"}).json()
    api.post("property-definitions/", {"codename": "obraSocial", "label": "Obra social"})
    path = f"contacts/{api.post('contacts/', {'properties': {'nro_socio': 7}}).json()['id']}/"

    assert api.patch(path, {"properties": {"obraSocial": "X"}}).json()["properties"] == {
        "nro_socio": 7,
        "obraSocial": "X",
    }
    assert refusals(api.patch(path, {"properties": {"nro_socio": "x"}})) == {("properties.nro_socio", "invalid")}
    definition_path = f"property-definitions/{definition['id']}/"
    assert refusals(api.patch(definition_path, {"type": "text"})) == {("type", "in_use")}
    assert api.delete(definition_path).status_code == 204
    assert api.get(path).json()["properties"] == {"obraSocial": "X"}
    assert (api.delete(path).status_code, api.ids("contacts/")) == (204, [])
