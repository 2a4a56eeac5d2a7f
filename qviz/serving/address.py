"""The server's links. Their port and token are kept between launches, so that prepared ones still work."""

import io
import ipaddress
import json
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import psutil
import segno
import typer
from platformdirs import user_config_path

DEFAULT_PORT = 8866


@dataclass(frozen=True)
class Address:
    ip: str
    port: int
    token: str
    base_url: str
    tour: bool = False

    @property
    def local(self) -> bool:
        return ipaddress.ip_address(self.ip).is_loopback

    def links(self) -> list[str]:
        """Return the links that reach this server, with the likeliest to work for a class first."""
        ip = ipaddress.ip_address(self.ip)
        hosts = [*_interfaces(), socket.gethostname()] if ip.is_unspecified else [self.ip]
        query = urlencode({"token": self.token} | ({"tour": "1"} if self.tour else {}))
        bracketed = [f"[{host}]" if ":" in host else host for host in hosts]
        return [f"http://{host}:{self.port}{self.base_url}?{query}" for host in bracketed]

    def announce(self) -> None:
        """Print the links, and a QR code of the first."""
        first, *others = self.links()
        code = io.StringIO()
        segno.make_qr(first).terminal(code, compact=True, border=2)
        # The blocks are the code's light parts, so the colours must not depend on the terminal's.
        for line in code.getvalue().splitlines():
            typer.secho(line, fg="bright_white", bg="black")
        typer.echo(f"qviz is at {first}")
        for link in others:
            typer.echo(f"     or at {link}")
        if self.local:
            typer.echo("Only this machine can open it. To let a class in, pass --ip 0.0.0.0.")
        typer.echo("Press Ctrl-C to stop.")

    def remember(self) -> None:
        path = _path()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(json.dumps({"format": 1, "port": self.port, "token": self.token}))


def _interfaces() -> list[str]:
    """Return this machine's IPv4 addresses, since a class's phones can seldom look up its name.

    The busiest network comes first, which puts Wi-Fi before the adapters of containers and virtual machines.
    """
    received = {name: counts.bytes_recv for name, counts in psutil.net_io_counters(pernic=True).items()}
    addresses = psutil.net_if_addrs()
    up = [name for name, state in psutil.net_if_stats().items() if state.isup]
    return [
        entry.address
        for name in sorted(up, key=lambda name: -received.get(name, 0))
        for entry in addresses.get(name, ())
        if entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254."))
    ]


def _path() -> Path:
    return user_config_path("qviz") / "server.json"


def choose_address(ip: str, port: int | None, token: str | None, base_url: str) -> Address:
    """Fill in what was not given from the last launch, or else from the defaults."""
    try:
        ip = str(ipaddress.ip_address("127.0.0.1" if ip.lower() == "localhost" else ip))
    except ValueError:
        raise ValueError(
            f"{ip!r} is no IP address. Give --ip one of this machine's, localhost, or 0.0.0.0 for all."
        ) from None
    if token == "":
        raise ValueError("The token cannot be empty. Leave out --token to get a random one.")
    try:
        last = json.loads(_path().read_text()) if _path().exists() else {}
    except json.JSONDecodeError as error:
        raise ValueError(f"{_path()} is damaged. Delete it to get a new token.") from error
    return Address(
        ip,
        last.get("port", DEFAULT_PORT) if port is None else port,
        token or last.get("token") or secrets.token_hex(16),
        f"/{base_url.strip('/')}/".replace("//", "/"),
    )
