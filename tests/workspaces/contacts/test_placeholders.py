from workspaces.contacts.placeholders import fill, placeholder_labels, placeholder_values


def test_every_kind_of_value_is_filled_and_a_missing_one_is_empty(add):
    contact = add(first_name="Ana", properties={"dni": "00000001", "puntos": 0, "vip": False, "alta": "25/12/2026"})
    text = (
        "{{ contact.firstName }}|{{contact.dni}}|{{contact.puntos}}|{{contact.vip}}|{{contact.alta}}|{{contact.email}}"
    )
    assert fill(text, placeholder_values(contact)) == "Ana|00000001|0|false|2026-12-25|"
    assert fill(text, placeholder_values(None)) == "|||||"


def test_one_pass_over_values_at_any_depth_and_never_keys():
    values = {"firstName": r"{{contact.dni}} \1", "dni": "secret"}
    filled = fill({"{{contact.dni}}": [{"name": "{{contact.firstName}}"}, 3, None]}, values)
    assert filled == {"{{contact.dni}}": [{"name": r"{{contact.dni}} \1"}, 3, None]}


def test_labels_cover_built_in_fields_and_properties(definitions):
    labels = placeholder_labels()
    assert (len(labels), labels["whatsappNumber"], labels["dni"]) == (10, "WhatsApp", "Dni")
