"""Where the page is served, and who may read it. Any address but loopback needs TLS and a token."""

import ipaddress
import re
import socket
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from buildings.files import read_bytes
from buildings.limits import MEGABYTE
from buildings.names import quoted
from safecore import InputError

SHORTEST_TOKEN: Final = 16
_ADDRESS: Final = re.compile(
    r"(?:(?:\[(?P<ipv6>[0-9A-Fa-f:.]+)\]|(?P<host>[A-Za-z0-9.-]+)):)?(?P<port>[0-9]{1,5})"
)
_LOOPBACK_NAMES: Final = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, slots=True)
class Listening:
    host: str
    port: int
    names: tuple[str, ...]  # What a request's Host header may say. One may begin with `*.`.
    cert: Path | None = None
    key: Path | None = None
    token: str | None = field(default=None, repr=False)

    def url(self, port: int) -> str:
        host = self.names[0]
        return f"{'https' if self.cert else 'http'}://{f'[{host}]' if ':' in host else host}:{port}/"

    def bind(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, self.port), family=family, backlog=256)
        except OSError as error:
            cause = (error.strerror or str(error)).partition(" (while")[0]
            raise InputError(f"--serve: cannot listen on {self.host}, port {self.port}: {cause}") from None


def plan_listening(address: str, cert: Path | None, key: Path | None, token_file: Path | None) -> Listening:
    """Check `[HOST:]PORT` and the files that go with it. Nothing is bound or looked up."""
    parts = _ADDRESS.fullmatch(address.strip())
    if parts is None or int(parts["port"]) > 65535:
        raise InputError(f"--serve {quoted(address)}: expected [HOST:]PORT, such as 8080 or [::1]:8080")
    host = (parts["ipv6"] or parts["host"] or "localhost").lower()
    host = "127.0.0.1" if host == "localhost" else host
    if key and not cert:
        raise InputError("--serve-key needs --serve-cert")
    is_loopback = _is_loopback(host)
    if not is_loopback and not (cert and token_file):
        raise InputError(
            f"--serve {quoted(address)}: the page shows where people are, so any address but loopback needs "
            "TLS and a token; give --serve-cert, --serve-key and --serve-token"
        )
    certified = _certified_names(cert, key) if cert else []
    names = (host, *_LOOPBACK_NAMES, *certified) if is_loopback else tuple(certified)
    if not names:
        raise InputError(f"{cert}: the certificate names no host; it needs a subjectAltName")
    return Listening(host, int(parts["port"]), names, cert, key, _token(token_file) if token_file else None)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _certified_names(cert: Path, key: Path | None) -> list[str]:
    from cryptography import x509

    def refuse_passphrase() -> str:
        raise InputError(f"{key or cert}: the key has a passphrase, which a service cannot ask for")

    try:
        certificate = x509.load_pem_x509_certificates(read_bytes(cert, MEGABYTE))[0]
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{cert}: this is not a certificate in PEM form") from None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, refuse_passphrase)
    except ssl.SSLError:
        cure = "" if key else "; give it with --serve-key"
        raise InputError(f"{key or cert}: this does not hold the certificate's PEM key{cure}") from None
    except OSError as error:
        raise InputError(f"{key}: {error.strerror}") from None
    return [
        str(name.value).lower()
        for extension in certificate.extensions
        if isinstance(extension.value, x509.SubjectAlternativeName)
        for name in extension.value
        if isinstance(name, x509.DNSName | x509.IPAddress)
    ]


def _token(path: Path) -> str:
    token = read_bytes(path, MEGABYTE).decode("utf-8-sig", "replace").strip()
    if not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},1000}}", token):
        raise InputError(
            f"{path}: a token is one line of {SHORTEST_TOKEN} to 1,000 ASCII characters with no spaces, "
            "saved as UTF-8; `openssl rand -hex 24` makes one"
        )
    return token
