"""Where the sealed keys of a run went, and what the person should be told."""

from collections.abc import Iterable

from gcontext_ls.runner.sealing.stand_ins import SealedKey
from gcontext_ls.secrecy.sealable import Host

_MOST_STRAYS = 20  # For each key. A script chooses how many hosts it tries.
_MOST_NOTICES = 20


class SealReport:
    def __init__(self) -> None:
        self.sent: dict[str, list[str]] = {}  # The hosts that got each real value.
        self.strays: dict[str, list[str]] = {}  # The hosts that got only its stand-in.
        self.notices: list[str] = []

    def add_sent(self, key: SealedKey, host: Host) -> None:
        if str(host) not in self.sent.setdefault(key.name, []):
            self.sent[key.name].append(str(host))

    def add_strays(self, keys: Iterable[SealedKey], host: Host, *, is_plain: bool = False) -> None:
        for key in keys:
            hosts = self.strays.setdefault(key.name, [])
            if str(host) in hosts or len(hosts) >= _MOST_STRAYS:
                continue
            hosts.append(str(host))
            if is_plain and not host.is_loopback:
                why = "A sealed key travels only over HTTPS."
            elif host in key.hosts:
                why = "The real value goes only in a header, the URL or an OAuth token request, and never encoded."
            else:
                why = f"It is sealed to {', '.join(sorted(map(str, key.hosts)))}."
            self.add_notice(f"{host} got a stand-in for {key.name}, and not the real value. {why}")

    def add_notice(self, text: str) -> None:
        if text not in self.notices and len(self.notices) < _MOST_NOTICES:
            self.notices.append(text)
