"""Where an MQTT broker is, and how to log in to it. No message here ever holds a credential."""

import ipaddress
import os
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final
from urllib.parse import unquote, urlsplit

from safecore import InputError

_PORTS: Final = {"mqtt": 1883, "mqtts": 8883}
_FORM: Final = "write mqtts://HOST[:PORT][/PREFIX], or mqtt:// for no TLS"


@dataclass(frozen=True, slots=True)
class Broker:
    host: str
    port: int
    prefix: str
    tls: ssl.SSLContext | None = field(repr=False)
    username: str | None = field(repr=False)
    password: str | None = field(repr=False)

    @property
    def name(self) -> str:
        return f"{self.host}:{self.port}"


def find_broker(url: str, drill: bool, environment: Mapping[str, str] = os.environ) -> Broker:
    """A drill has topics of its own, so that it can neither trip the real service nor change its signs."""
    if "@" in url:
        raise InputError(
            "the MQTT URL takes no credentials; set SAFECORE_MQTT_USERNAME and SAFECORE_MQTT_PASSWORD"
        )
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port or _PORTS[parts.scheme]
        prefix = unquote(parts.path).strip("/") or "safecore"
        if not host or parts.scheme not in _PORTS or set(url) & set("?#") or set(prefix) & set("+#\0"):
            raise ValueError
        host.encode("idna")
    except (ValueError, KeyError):
        raise InputError(f"the MQTT URL cannot be read; {_FORM}") from None
    username, password = (environment.get(f"SAFECORE_MQTT_{name}") for name in ("USERNAME", "PASSWORD"))
    if password and not username:
        raise InputError("SAFECORE_MQTT_PASSWORD is set, but SAFECORE_MQTT_USERNAME is not")
    if password and parts.scheme == "mqtt" and not _is_loopback(host):
        raise InputError("mqtt:// would send the password over the network unencrypted; use mqtts://")
    tls = _tls(environment) if parts.scheme == "mqtts" else None
    return Broker(host, port, f"{prefix}-drill" if drill else prefix, tls, username, password)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _tls(environment: Mapping[str, str]) -> ssl.SSLContext:
    authority, certificate, key = (
        environment.get(f"SAFECORE_MQTT_{n}") or None for n in ("CA", "CERT", "KEY")
    )
    names = "SAFECORE_MQTT_CA"
    try:
        context = ssl.create_default_context(cafile=authority)
        names = "SAFECORE_MQTT_CERT and SAFECORE_MQTT_KEY"
        if certificate:
            context.load_cert_chain(certificate, key, password=lambda: "")
    except OSError as error:
        cause = "it is not unencrypted PEM" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"cannot use the file in {names}: {cause}") from None
    return context
