"""Which field each column of a file fills."""

import re
from collections.abc import Mapping, Sequence

from django.utils.translation import gettext as _

from workspaces.contacts.fields import FieldInfo
from workspaces.contacts.models import BUILT_IN_FIELDS
from workspaces.text import fold, snake_case

Fields = Mapping[str, FieldInfo]

# The column by which an exported row finds its contact again. No codename can be spelled like the target.
ID_TARGET, ID_HEADER = "@id", "ID Puente"
# A row needs one of these, or a second import could not tell that its contact exists.
KEY_TARGETS = {"whatsappNumber", "phoneNumber", "email", "instagramUsername", ID_TARGET}
# Followed by a type, a target that is a property yet to be created.
NEW = "+"

_MOBILE = "celular, cel, movil, telefono celular, telefono movil, tel celular, tel movil, mobile, mobile phone"
_OTHER_NAMES = {
    "firstName": "nombres, primer nombre, nombre de pila, nombre completo, nombre y apellido, nombre y apellidos, "
    "nombres y apellidos, apellido y nombre, name, full name, given name, nome",
    "lastName": "apellidos, surname, family name, sobrenome",
    "whatsappNumber": f"wsp, wpp, wa, whats, wasap, telefono whatsapp, celular whatsapp, {_MOBILE}",
    "phoneNumber": f"tel, telf, tlf, fono, telefonos, telefono fijo, fijo, phone, telephone, telefone, {_MOBILE}",
    "email": "correo, mail, email address, direccion de correo, direccion de correo electronico",
    "instagramUsername": "instagram, ig, cuenta de instagram",
    ID_TARGET: ID_HEADER,
}
_FILLER = {"de", "del", "numero", "nro", "num", "no", "n"}


def header_key(header: str) -> str:
    """The same for `N.º de Teléfono:` and `telefono`."""
    words = re.findall(r"[^\W_]+", fold(header[:200].replace("º", "")))
    return "".join(word for word in words if word not in _FILLER) or "".join(words)


def known_headers(fields: Fields) -> list[tuple[str, str]]:
    """`(header key, target)`, the surest first."""
    names = [(name, name) for name in fields] + [(field.label, name) for name, field in fields.items()]
    others = [(other, name) for name, spellings in _OTHER_NAMES.items() for other in spellings.split(", ")]
    return [(key, target) for text, target in names + others if (key := header_key(text))]


def match_columns(headers: Sequence[str], fields: Fields) -> list[str]:
    """A target for each column, or "". No target is given twice."""
    targets, keys = [""] * len(headers), [header_key(header) for header in headers]
    exact = [(name, name) for name in fields] + [(ID_HEADER, ID_TARGET)]
    exact += [(field.label, name) for name, field in fields.items()]
    for spellings, known in ((list(headers), exact), (keys, known_headers(fields))):
        for spelling, target in known:
            free = (index for index, each in enumerate(spellings) if each == spelling and not targets[index])
            if target not in targets and (index := next(free, None)) is not None:
                targets[index] = target
    return targets


def column_title(headers: Sequence[str], index: int) -> str:
    return headers[index] or _("Columna %(number)s") % {"number": index + 1}


def with_new_fields(targets: Sequence[str], headers: Sequence[str], fields: Fields) -> tuple[list[str], Fields]:
    """The targets with a free codename in place of each new property, and those properties."""
    named, new = list(targets), dict[str, FieldInfo]()
    for index, target in enumerate(targets):
        if target.startswith(NEW):
            label = column_title(headers, index)[:100]
            codename = stem = snake_case(label)[:60] or "dato"
            number = 1
            while codename in fields or codename in new or codename in BUILT_IN_FIELDS:
                number += 1
                codename = f"{stem}_{number}"
            named[index], new[codename] = codename, FieldInfo(label, target.removeprefix(NEW))
    return named, new
