import pytest

from gcontext_ls.python.literals import literal_value
from gcontext_ls.rules.fixing import fix_text
from gcontext_ls.rules.model import Action
from gcontext_ls.text import apply_edits
from tests.support.fakes import fill
from tests.support.rules import findings

KEY = fill("sk_live_<<an:24>>")
PLAIN = fill("<<an:32>>")
STORED = {"SHOP_KEY": KEY}
READ = 'os.environ["SHOP_KEY"]'


def fixed(text, **options):
    """In a workspace, where runs are given the store."""
    return fix_text(text, lambda current: findings(current, files={}, only="hardcoded-secret", **options))


def fixes(text, path="script.py", files=None, stored=None):
    [finding] = findings(text, path, files, stored, only="hardcoded-secret")
    return finding.fixes


def result_of(code):
    scope = {"a": "A", "g": str}
    exec(code, scope)
    return scope.get("x")


REWRITES = {
    'x = "@"': f"x = {READ}",
    'x = b"@"': f"x = {READ}.encode()",
    'x = f"@"': f"x = {READ}",
    'x = "@".upper()': f"x = {READ}.upper()",
    'x = a or"@"if a else a': f"x = a or {READ} if a else a",
    f'x = "{KEY[:8]}" + "{KEY[8:]}"': f"x = {READ}",
    f'x = ("{KEY[:8]}"  # live\n  "{KEY[8:]}")': f"x = ({READ}  # live\n  )",
    f'x = "".join(["{KEY[:8]}", "{KEY[8:]}"])': f"x = {READ}",
    'x = "Bearer @"': "x = f\"Bearer {os.environ['SHOP_KEY']}\"",
    "x = u'Bearer @'": "x = f'Bearer {os.environ[\"SHOP_KEY\"]}'",
    'x = b"Bearer @"': "x = f\"Bearer {os.environ['SHOP_KEY']}\".encode()",
    'x = r"\\d @"': "x = rf\"\\d {os.environ['SHOP_KEY']}\"",
    'x = f"{a}:@"': "x = f\"{a}:{os.environ['SHOP_KEY']}\"",
    'x = "{}:@".format(a)': "x = f\"{{}}:{os.environ['SHOP_KEY']}\".format(a)",
    'x = "%s:@" % a': "x = f\"%s:{os.environ['SHOP_KEY']}\" % a",
    'x = \'{"k": "@"}\'': 'x = f\'{{"k": "{os.environ["SHOP_KEY"]}"}}\'',
    'x = "{a} " "@ é"': 'x = "{a} " f"{os.environ[\'SHOP_KEY\']} é"',
    'x = "Bearer " + "@"': 'x = "Bearer " + f"{os.environ[\'SHOP_KEY\']}"',
    'x = "@ @"': "x = f\"{os.environ['SHOP_KEY']} {os.environ['SHOP_KEY']}\"",
    'x = os.getenv("SHOP_KEY", "@")': f"x = {READ}",
    'x = os.environ.get("SHOP_KEY") or "@"': f"x = {READ}",
    'x = os.getenv("OTHER", "@")': f'x = os.getenv("OTHER", {READ})',
    'os.environ["OTHER"] = "@"': f'os.environ["OTHER"] = {READ}',
    'os.environ["SHOP_KEY"] = "@"\nx = 1': "x = 1",
    'os.environ.setdefault("SHOP_KEY", "@")  # why': "# why",
    'if a:\n    os.environ["SHOP_KEY"] = "@"': "if a:\n    pass",
    'os.environ["SHOP_KEY"] = "@"; x = 1': "pass; x = 1",
    "x = 1  # was @": "x = 1  # was $SHOP_KEY",
}


def script(line):
    return f"import os\n{line.replace('@', KEY)}\n"


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", KEY)
    monkeypatch.setenv("OTHER", "")
    monkeypatch.delenv("OTHER")


@pytest.mark.parametrize(("before", "after"), REWRITES.items(), ids=range(len(REWRITES)))
def test_a_stored_value_is_replaced_and_the_code_means_the_same(before, after, environment):
    assert fixed(script(before), stored=STORED) == script(after)
    assert result_of(script(after)) == result_of(script(before))


@pytest.mark.parametrize("before", REWRITES, ids=range(len(REWRITES)))
def test_a_value_that_is_not_stored_is_moved_but_never_automatically(before, environment, monkeypatch):
    text = script(before)
    assert fixed(text) == text
    move = findings(text, only="hardcoded-secret")[0].fixes[0]
    assert (move.action, literal_value(move.value_at.of(text))) == (Action.MOVE_TO_STORE, KEY)
    expected = result_of(text)
    monkeypatch.setenv(move.secret, KEY)
    moved = apply_edits(text, move.edits)
    assert result_of(moved) == expected
    assert moved.count(KEY[8:]) == text.count(KEY[8:]) - 1


def test_a_fix_in_a_long_block_leaves_no_body_empty():
    top = "import os\nif a:\n" + "    a += 'a'\n" * 200 + "    if a:\n"
    assert fixed(f'{top}        os.environ["SHOP_KEY"] = "{KEY}"\n', stored=STORED) == f"{top}        pass\n"


def test_the_whole_literal_moves_where_the_secret_alone_cannot():
    text = fill('x = \'{"private_key": "<<pemline>>"}\'\n')
    move = fixes(text)[0]
    assert literal_value(move.value_at.of(text)) == result_of(text)
    assert apply_edits(text, move.edits) == f'import os\n\nx = os.environ["{move.secret}"]\n'


@pytest.mark.parametrize(
    "text",
    [
        'match a:\n    case "@":\n        pass\n',
        "x = f\"{g('@')}\"\n",
        'def broken(:\n    x = "@"\n',
        'os = "linux"\nx = "@"\n',
        'def f(os):\n    return "@"\n',
        'import platform as os\nx = "@"\n',
        'x = b"\\xff@"\n',
        'x = b"\\u0041 @"\n',
        '# /// script\n# dependencies = ["a @ https://u:@' + '@h/a.zip"]\n# ///\n',
    ],
)
def test_no_fix_where_none_would_keep_the_meaning(text):
    text = text.replace(":@@", f":{KEY}@").replace('@"', f'{KEY}"').replace("@'", f"{KEY}'")
    assert fixes(text, stored=STORED) == ()


def test_the_import_goes_after_the_header_and_the_docstring():
    top = '# /// script\n# dependencies = []\n# ///\n"""Doc."""\n'
    assert fixed(f'{top}x = "{KEY}"\ny = "{KEY}"\n', stored=STORED) == f"{top}import os\n\nx = {READ}\ny = {READ}\n"


@pytest.mark.parametrize(
    ("text", "path", "name"),
    [
        (f'api_key = "{KEY}"', "a.py", "STRIPE_API_KEY"),
        (f'stripeEmeaToken = "{KEY}"', "a.py", "STRIPE_EMEA_TOKEN"),
        ('weather_key = "@"', "a.py", "WEATHER_KEY"),
        ('api_key = os.getenv("MAPS_TOKEN", "@")', "a.py", "MAPS_TOKEN"),
        ('import cohere\ncohere.Client(api_key="@")', "a.py", "COHERE_API_KEY"),
        ('import psycopg\npsycopg.connect(password="@")', "a.py", "POSTGRES_PASSWORD"),
        ('get("https://api.acme.io/v1?api_key=@")', "a.py", "ACME_API_KEY"),
        ('get("https://api.acme.io", headers={"X-Api-Key": "@"})', "a.py", "ACME_API_KEY"),
        ('headers = {"Authorization": "Bearer @"}', "crm/list.py", "CRM_TOKEN"),
        ('url = "mysql+pymysql://app:@@db/shop"', "a.py", "MYSQL_PASSWORD"),
        ('v = "@"\nlogin(crm_token=v)', "a.py", "CRM_TOKEN"),
        (f'x = {{"{KEY[8:][::-1]}_token": "@"}}', "crm.py", "CRM_SECRET"),
        ('password = "@"', "_commands/find-member.py", "FIND_MEMBER_PASSWORD"),
    ],
)
def test_the_name_is_specific(text, path, name):
    [move] = fixes(text.replace("@", PLAIN, 1), path, {})
    assert (move.secret, move.title) == (name, f"Move to secret store as {name}")


def test_moving_never_takes_a_name_that_holds_another_value():
    assert [fix.secret for fix in fixes(f'x = "{KEY}"', stored={"STRIPE_API_KEY": PLAIN})] == ["STRIPE_API_KEY_2"]


def test_a_name_in_the_keychain_is_offered_beside_an_unused_one():
    offered = fixes(f'x = "{KEY}"', stored={"STRIPE_API_KEY": None})
    assert [fix.secret for fix in offered] == ["STRIPE_API_KEY", "STRIPE_API_KEY_2"]
