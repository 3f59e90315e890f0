"""cURL's options: those that shape the request, those that change nothing for a tool, and those it cannot have."""

import argparse
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from tools.importers.drafts import Unsupported
from tools.rules.basics import shorten

# An option is written `long`, or `long/s` with its short form. A final `=` means that it takes a value.
_READ = """
    url= request/X= header/H= user/u= cookie/b= user-agent/A= referer/e= oauth2-bearer= get/G head/I location/L
    data/d= data-ascii= data-binary= data-raw= data-urlencode= json= url-query= form/F= form-string=
"""
_ABOUT_THE_TERMINAL = """
    silent/s show-error/S verbose/v include/i show-headers output/o= output-dir= remote-name/O remote-header-name/J
    write-out/w= dump-header/D= fail/f fail-with-body fail-early progress-bar/# no-progress-meter no-buffer/N trace=
    trace-ascii= trace-time stderr= create-dirs globoff/g compressed basic disable/q http1.1 no-keepalive
"""
_LEFT_OUT = {
    gettext_noop("el certificado del servidor se verifica siempre"): "insecure/k cacert= capath= ssl-no-revoke",
    gettext_noop("el tiempo de espera se ajusta con timeoutMs, por la API o MCP"): "max-time/m= connect-timeout=",
    gettext_noop("las llamadas no se reintentan"): "retry= retry-delay= retry-max-time= retry-all-errors",
    gettext_noop("las llamadas no pasan por un proxy"): "proxy/x= proxy-user/U= noproxy= socks5= socks5-hostname=",
    gettext_noop("las cookies no se guardan entre llamadas"): "cookie-jar/c= junk-session-cookies/j",
    gettext_noop("las redirecciones siguen las reglas de Puente Studio"): (
        "max-redirs= location-trusted post301 post302 post303"
    ),
    gettext_noop("Puente Studio decide cómo conectarse"): (
        "http1.0/0 http2 http2-prior-knowledge http3 ipv4/4 ipv6/6 tlsv1/1 tlsv1.2 tlsv1.3 ciphers= resolve= "
        "connect-to= interface= limit-rate= path-as-is keepalive-time="
    ),
}
_REFUSED = {
    gettext_noop("la subida de un archivo"): "upload-file/T=",
    gettext_noop("un certificado de cliente"): "cert/E= key= cert-type= key-type= pass=",
    gettext_noop("un tipo de autenticación"): "digest ntlm negotiate anyauth no-basic aws-sigv4=",
    gettext_noop("la lectura de un archivo"): "config/K= netrc/n netrc-file= netrc-optional",
    gettext_noop("un socket local"): "unix-socket= abstract-unix-socket=",
    gettext_noop("una serie de solicitudes"): "next/: parallel/Z",
    gettext_noop("una descarga parcial"): "range/r= continue-at/C=",
}


@dataclass(frozen=True)
class Options:
    given: list[tuple[str, str]]
    """Long names and values, in the order typed."""
    urls: list[str]

    def all(self, *names: str) -> list[tuple[str, str]]:
        return [(name, value) for name, value in self.given if name in names]

    def last(self, name: str) -> str | None:
        return dict(self.given).get(name)


def read_options(words: list[str], notes: list[str]) -> Options:
    parsed, rest = _parser().parse_known_args(words, argparse.Namespace(given=[]))
    if unknown := next((word for word in rest if word.startswith("-") and word != "--"), None):
        raise Unsupported(_("No se reconoce la opción %(option)s. Quítala del comando.") % {"option": shorten(unknown)})
    names = dict.fromkeys(name for name, _value in parsed.given)
    for feature, option in _among(names, _REFUSED):
        message = _("El comando usa %(feature)s (%(option)s) que una herramienta no admite.")
        raise Unsupported(message % {"feature": _(feature), "option": option})
    for reason, option in _among(names, _LEFT_OUT):
        notes.append(_("No se importó %(option)s: %(reason)s.") % {"option": option, "reason": _(reason)})
    urls = [value for name, value in parsed.given if name == "url"] + [word for word in rest if word != "--"]
    return Options(parsed.given, urls)


def _among(names: dict[str, None], groups: dict[str, str]) -> list[tuple[str, str]]:
    return [
        (label, ", ".join(reversed(flags)))
        for label, specs in groups.items()
        for flags in map(_flags, specs.split())
        if flags[0][2:] in names
    ]


def _flags(spec: str) -> list[str]:
    long, _slash, short = spec.removesuffix("=").partition("/")
    return [f"--{long}", f"-{short}"] if short else [f"--{long}"]


class _Record(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        namespace.given.append((self.option_strings[0][2:], values or ""))


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        option = message.removeprefix("argument ").partition(": ")[0]
        raise Unsupported(
            _("A la opción %(option)s le falta su valor, o está mal escrita.") % {"option": shorten(option)}
        )


@cache
def _parser() -> _Parser:
    parser = _Parser(prog="curl", add_help=False, allow_abbrev=False)
    for spec in " ".join([_READ, _ABOUT_THE_TERMINAL, *_LEFT_OUT.values(), *_REFUSED.values()]).split():
        parser.add_argument(*_flags(spec), action=_Record, nargs=None if spec.endswith("=") else 0)
    return parser
