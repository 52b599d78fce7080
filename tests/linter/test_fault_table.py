"""The table of faults by framework is complete, and says only what the fixtures show."""

import pytest

from scripts.write_fault_table import KINDS, PAGE, VERDICTS, codes_of, frameworks, page
from tests.linter.support import ROOT
from tests.linter.test_real_frameworks import FAILING
from wflint.frameworks import front_ends

ALWAYS_CHECKED = ("AWF806", "AWF807", "AWF808", "AWF809", "AWF810")


def test_the_page_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == page(), "run scripts/write_fault_table.py"


def test_every_framework_has_a_column():
    assert frameworks().keys() == front_ends().keys() - {"web"}


@pytest.mark.parametrize("name", frameworks())
def test_every_kind_has_one_verdict_with_its_reason_or_its_programs(name):
    entries = frameworks()[name]
    assert entries.keys() == {"title", *KINDS}
    for kind in KINDS:
        ((verdict, detail),) = entries[kind].items()
        assert verdict in VERDICTS
        assert detail if verdict == "found" else detail.strip().endswith(".")
        assert verdict != "not_checked" or kind not in ALWAYS_CHECKED


@pytest.mark.parametrize("name", frameworks())
def test_every_fault_that_is_found_is_run_on_the_real_framework(name):
    for kind in KINDS:
        for pair in frameworks()[name][kind].get("found", ()):
            failing, twin = (ROOT / "fixtures" / f"{pair}_{each}.py" for each in ("bad", "good"))
            assert failing in FAILING.values()
            assert name.replace("_", "").startswith(failing.name.partition("_")[0])
            # A fault may be reported under an older code, but not as another general kind.
            assert any(code == kind or code not in KINDS for code in codes_of(pair))
            assert "# expect:" not in twin.read_text(encoding="utf-8")
