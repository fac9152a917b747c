"""The automatic fixes for headers and manifests, with each script run before and after by real uv."""

from tests.support.fix_audit import audit_fixes
from tests.support.runs import header, packages, shared_packages  # noqa: F401 - fixtures


def test_a_range_is_split_and_means_the_same(tmp_path):
    audit = audit_fixes(tmp_path, {"m/s.py": header("alpha>=1,<2") + "import alpha\nprint(alpha.VERSION)\n"})
    assert set(audit.before.values()) == {(0, "1.0\n")}
    assert '["alpha>=1", "alpha<2"]' in audit.files["m/s.py"]
