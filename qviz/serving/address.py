"""The server's port and token, kept between launches so that prepared links go on working."""

import ipaddress
import json
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from platformdirs import user_config_path

DEFAULT_PORT = 8866


@dataclass(frozen=True)
class Address:
    ip: str
    port: int
    token: str
    base_url: str

    @property
    def local(self) -> bool:
        return ipaddress.ip_address(self.ip).is_loopback

    @property
    def link(self) -> str:
        ip = ipaddress.ip_address(self.ip)
        host = socket.gethostname() if ip.is_unspecified else f"[{ip}]" if ip.version == 6 else ip
        return f"http://{host}:{self.port}{self.base_url}?{urlencode({'token': self.token})}"

    def remember(self) -> None:
        path = _path()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(json.dumps({"format": 1, "port": self.port, "token": self.token}))


def _path() -> Path:
    return user_config_path("qviz") / "server.json"


def choose_address(ip: str, port: int | None, token: str | None, base_url: str) -> Address:
    """Fill in what was not given from the last launch, or else from the defaults."""
    ipaddress.ip_address(ip)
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
