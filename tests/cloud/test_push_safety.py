import pytest

from gcontext_ls.cloud import names, sync
from gcontext_ls.errors import UserError
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.folder import Workspace
from tests.support.fakes import fill
from tests.support.scratch import gcontext, write_files
from tests.support.scrubbing import AWKWARD, DISGUISES, KEY, SECRETS, SETTINGS, STORE, as_bytes

VENDOR_KEY = fill("sk_live_<<an:32>>")
IGNORE = "  # gcontext: ignore[hardcoded-secret]"


@pytest.fixture(autouse=True)
def _stored(home, store):
    store.set(STORE)


def refusal(root):
    with pytest.raises(UserError, match="Nothing was pushed") as raised:
        sync.plan_push(root, store=Store.default())
    return str(raised.value)


def test_a_stored_value_in_any_form_stops_the_push(root):
    forms = [as_bytes(disguise(AWKWARD)) for name, disguise in DISGUISES.items() if "UTF-16" not in name]
    write_files(root, {f"f{number}.py": b"1\r\n#\n# " + form + IGNORE.encode() for number, form in enumerate(forms)})
    message = refusal(root)
    assert all(f"f{number}.py:3: the value of AWKWARD_PASSWORD" in message for number in range(len(forms)))


def test_a_comment_vouches_only_for_a_credential_that_is_not_stored(root, store):
    write_files(root, {"k.py": f'\nkey = "{VENDOR_KEY}"\n', "k.json": f'["{VENDOR_KEY}"]'})
    message = refusal(root)
    assert "k.py:2: a Stripe" in message and "k.json:1: a Stripe" in message and VENDOR_KEY[8:20] not in message
    write_files(root, {"k.py": f'key = "{VENDOR_KEY}"{IGNORE}\n', "k.json": " ".join(SETTINGS.values())})
    plan = sync.plan_push(root, store=store)
    assert len(plan.to_send) == 2
    store.set({"STRIPE_API_KEY": VENDOR_KEY})
    with pytest.raises(UserError, match=r"k\.py:1: the value of STRIPE_API_KEY"):
        sync.push(plan)


def test_what_was_checked_is_what_is_sent(root, cloud, store):
    write_files(root, {"k.py": "clean"})
    plan = sync.plan_push(root, store=store)
    write_files(root, {"k.py": KEY})
    sync.push(plan)
    assert cloud.files["/k.py"] == "clean"


@pytest.mark.parametrize("value", [KEY, VENDOR_KEY], ids=["stored", "shaped"])
def test_a_path_or_a_description_carries_no_value_and_no_message_quotes_it(root, cloud, value, store):
    write_files(root, {f"cache/{value}.json": "{}"})
    assert "its path holds" in refusal(root)
    assert value[8:20] not in refusal(root) + sync.status(root, store=store)
    with pytest.raises(UserError, match="description"):
        names.register_name(Workspace(root), "OTHER_KEY", f"like {value}", store=store)
    write_files(root, {"_secret-names.yaml": f"OTHER_KEY: like {value}\n"})
    assert "cloud was not updated" in names.register_name(Workspace(root), "OTHER_KEY", None, store)
    assert not cloud.calls("register_secret")


def test_no_request_of_a_whole_session_holds_a_value(root, cloud):
    cloud.names |= dict.fromkeys(SECRETS, "")
    write_files(root, {".env": f"A={KEY}", "leak.md": KEY, "fine.md": "fine"})
    said = [gcontext("push", "--yes", cwd=root)]
    (root / "leak.md").unlink()
    for command in ("push --yes", "pull", "status", "secrets register NEW_API_KEY", "secrets list"):
        said.append(gcontext(*command.split(), cwd=root))
    said.append(gcontext("secrets", "set", "NEW_API_KEY", cwd=root, stdin=VENDOR_KEY))
    assert [done.returncode for done in said] == [2, 0, 0, 0, 0, 0, 0]
    assert sorted(cloud.present) == sorted([*SECRETS, "NEW_API_KEY"])
    assert "/fine.md" in cloud.files
    seen = "".join([*(request.everything for request in cloud.requests), *(each.stdout + each.stderr for each in said)])
    for value in [*SECRETS.values(), VENDOR_KEY]:
        assert not any(as_bytes(disguise(value)) in seen.encode() for disguise in DISGUISES.values())


@pytest.mark.parametrize(
    "line", ['ACME_TOKEN: str = "KEY"', 'connect(password="KEY")', 'headers = {"X-Api-Key": "KEY"}']
)
def test_what_the_editor_flags_stops_the_push(root, line, store):
    key = fill("<<an:40>>", 100)
    write_files(root, {"k.py": line.replace("KEY", key) + "\n"})
    assert "k.py:1: " in refusal(root) and key[:8] not in refusal(root)
    write_files(root, {"k.py": line.replace("KEY", key) + IGNORE})
    assert len(sync.plan_push(root, store=store).to_send) == 1


def test_values_from_the_environment_and_env_files_stop_the_push(root, monkeypatch, store):
    inherited, in_file = fill("<<an:30>>", 101), fill("<<an:30>>", 102)
    monkeypatch.setenv("SENTRY_AUTH_TOKEN", inherited)
    write_files(root, {"m/.env": f"MAIL_TOKEN={in_file}\nDB_PASSWORD=postgres\n", "a.md": f"{inherited}\n{in_file}"})
    assert "a.md:1: the value of SENTRY_AUTH_TOKEN\n  a.md:2: the value of MAIL_TOKEN" in refusal(root)
    write_files(root, {"a.md": "We use postgres."})
    assert len(sync.plan_push(root, store=store).to_send) == 1


def test_a_utf16_line_in_gitignore_uploads_nothing_that_is_ignored(root, cloud):
    ignores = b"private/\n" + "notes.md\r\n".encode("utf-16-le")
    write_files(root, {".gitignore": ignores, "private/a.md": "", "notes.md": ""})
    done = gcontext("push", "--yes", cwd=root)
    assert (done.returncode, cloud.calls("write_file")) == (2, [])
    assert ".gitignore" in done.stderr


@pytest.mark.parametrize("has_old_record", [False, True])
def test_the_home_folder_is_never_synced(home, cloud, has_old_record):
    write_files(home, {"billing/module.yaml": "dependencies: []", "billing/a.py": "", "Documents/taxes.md": ""})
    write_files(home, {".gcontext-sync/record.json": '{"version": 1}'} if has_old_record else {})
    assert [gcontext(*command, cwd=home).returncode for command in (["push", "-y"], ["pull"])] == [2, 2]
    assert gcontext("push", "--yes", cwd=home / "billing").returncode == 0
    assert sorted(cloud.files) == ["/a.py", "/module.yaml"]


def test_a_guessed_root_is_synced_only_from_itself(tmp_path, cloud, store):
    write_files(tmp_path, {"billing/module.yaml": "dependencies: []", "billing/a.py": "", "other/taxes.md": ""})
    for command in (sync.status, sync.pull, sync.plan_push):
        with pytest.raises(UserError, match="you have not opened it"):
            command(tmp_path / "billing", store)
    assert not cloud.requests
    assert len(sync.plan_push(tmp_path, store=store).to_send) == 3
