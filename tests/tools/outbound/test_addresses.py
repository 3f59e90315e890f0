import re
from ipaddress import IPv6Address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.outbound import Client, host_is_refused, is_public_address

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
PRIVATE = [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.168.0.0/16",
]
private_ipv4 = st.one_of(st.ip_addresses(network=network) for network in PRIVATE)


@pytest.mark.parametrize(
    "text",
    [
        "1.0.0.0",
        "9.255.255.255",
        "11.0.0.0",
        "100.63.255.255",
        "100.128.0.0",
        "172.15.255.255",
        "172.32.0.0",
        "223.255.255.255",
        "2001:200::1",
        "2800:3f0::1",
    ],
)
def test_public_addresses_pass(text):
    assert is_public_address(text)
    assert not host_is_refused(text, 443, [])


@pytest.mark.parametrize(
    "text",
    [
        "168.63.129.16",
        "192.0.0.100",
        "192.0.2.1",
        "192.88.99.1",
        "198.19.255.255",
        "198.51.100.1",
        "203.0.113.1",
        "224.0.0.1",
        "255.255.255.255",
        "::",
        "::1",
        "fe80::1",
        "fec0::1",
        "fd00::1",
        "ff0e::1",
        "2001::1",
        "2001:db8::1",
        "3fff::1",
        "64:ff9b:1::1",
        "2800:3f0::1%eth0",
        "",
        "localhost",
        "1.2.3",
    ],
)
def test_other_addresses_are_not_public(text):
    assert not is_public_address(text)
    assert host_is_refused(text, 443, [])


@seeded
@given(private_ipv4)
def test_a_private_address_is_refused_in_every_notation(address):
    number, (a, b, c, d) = int(address), address.packed
    for host in (
        f"{address}",
        f"{address}.",
        f"{number}",
        f"{number:#x}",
        f"0{number:o}",
        f"0{a:o}.0{b:o}.0{c:o}.0{d:o}",
        f"{a:#X}.{b}.{c}.{d:#X}",
        f"{a}.{number & 0xFFFFFF}",
        f"{a}.{b}.{number & 0xFFFF}",
        f"[::ffff:{address}]",
        f"::{address}",
        f"64:ff9b::{address}",
        str(IPv6Address(0x2002 << 112 | number << 80)),
    ):
        assert host_is_refused(host, 443, []), host


@seeded
@given(st.ip_addresses())
def test_nothing_that_the_standard_library_calls_special_is_public(address):
    special = address.is_private or address.is_multicast or address.is_reserved or not address.is_global
    assert not (special and is_public_address(str(address)))


@seeded
@given(st.text())
def test_any_name_under_localhost_is_refused(text):
    assert host_is_refused(f"{text}.localhost", 443, [])


@pytest.mark.parametrize(
    "host",
    [
        "LOCALHOST.",
        "api.localhost",
        "api.localhost.",
        "localhost..",
        "erp",
        "erp.",
        "nas.local",
        "db.internal",
        "router.home.arpa",
        "localhost.localdomain",
        "api.ｌｏｃａｌｈｏｓｔ",
        "127。0。0。1",
        "a b.com",
        "a..com",
        "a" * 64 + ".com",
        "a." * 130 + "com",
    ],
)
def test_local_and_malformed_names_are_refused(host):
    assert host_is_refused(host, 443, [])


@pytest.mark.parametrize(
    "host", ["api.example.com", "API.Example.com.", "localhost.example.com", "1.example.test", "ñandú.example.com"]
)
def test_public_names_pass(host):
    assert not host_is_refused(host, 443, [])


@pytest.mark.parametrize(
    ("entry", "host"),
    [
        (" LocalHost:8443 ", "localhost"),
        ("localhost : 8443", "LOCALHOST."),
        ("[::1]:8443", "::1"),
        ("[0:0::1]:8443", "[::1]"),
        ("10.0.0.5:8443", "10.0.0.5"),
    ],
)
def test_an_exemption_covers_one_host_and_port(entry, host):
    assert not host_is_refused(host, 8443, [entry, " "])
    assert host_is_refused(host, 443, [entry])
    assert host_is_refused("127.0.0.1", 8443, [entry])


@pytest.mark.parametrize(
    "entry", ["localhost", "erp:", ":443", "erp:0", "erp:70000", "::1:8443", "https://erp:443", "*.erp:443", "a b:1"]
)
def test_a_malformed_exemption_is_named(entry):
    with pytest.raises(ValueError, match=re.escape(repr(entry))):
        Client(allow=[entry])
