"""Sealing and unsealing a name. A seal outlasts its value, so that a key that is replaced stays sealed."""

from collections.abc import Sequence

from gcontext_ls.errors import UserError
from gcontext_ls.secrecy.sealable import written_host
from gcontext_ls.store.checks import check_name
from gcontext_ls.store.profiles import DEFAULT, Note, changing_profiles, require_person
from gcontext_ls.store.store import Store


def seal_note(name: str, hosts: Sequence[str]) -> Note:
    """For `Store.set`. The hosts are as a person wrote them."""
    check_name(name)
    if not hosts:
        raise UserError(f"{name} was not sealed, as no host is known for it. Name the hosts that may receive it.")
    return Note(hosts=list(dict.fromkeys(str(written_host(host)) for host in hosts)), plain=False)


def unseal(store: Store, name: str) -> bool:
    """Says whether it was sealed."""
    check_name(name)
    require_person("unseal a key")
    if store.notes().get(name, {}).get("link") and name in Store().seals():
        raise UserError(f"{name} is linked to the default profile, and sealed there. Use `--profile {DEFAULT}`.")
    with changing_profiles() as known:
        return known.profiles.get(store.profile, {}).get(name, {}).pop("hosts", None) is not None
