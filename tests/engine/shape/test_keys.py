import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from wfengine import is_valid_resume_key, safe_key
from wfengine.shape import fold_key

TEXTS = st.one_of(
    st.text(st.characters(exclude_categories=())),
    st.text("aA\xe9e\u0301\xdfsS\u0131iI ./~-", max_size=4),
    st.text("a\U00020000", min_size=50, max_size=220),
    st.sampled_from(["con", "nul.txt", "com1", "nul ", ".", ".."]),
)


def file_when_blind_to_case(key):
    return unicodedata.normalize("NFC", f"{key}.jsonl").upper().lower()


@pytest.mark.parametrize(
    "key",
    [
        "lead",
        "a b",
        "v1.2",
        "...",
        ".a",
        "a=b",
        "審査",
        "a" * 200,
        "é" * 100,
        "COM10",
        "a.con",
        "cone",
    ],
)
def test_valid_keys(key):
    assert is_valid_resume_key(key)


@pytest.mark.parametrize(
    "key",
    [
        *(f"a{character}b" for character in '/\\#@<>:"|?*\0\n\x1f\x7f\x9f\ud800'),
        *("", ".", "..", "a" * 201, "é" * 100 + "a", None, 1, b"lead", ["lead"]),
        *("CON", "nul.txt", "COM¹", "CONIN$", "conout$", "NUL ", "aux .a.b", "Lpt9", "prn"),
    ],
    ids=ascii,
)
def test_invalid_keys(key):
    assert not is_valid_resume_key(key)


@given(TEXTS | st.binary() | st.integers() | st.floats() | st.lists(st.none()))
def test_anything_gets_a_verdict_and_a_valid_key_is_one_file_name(key):
    verdict = is_valid_resume_key(key)
    assert isinstance(verdict, bool)
    if verdict:
        assert 0 < len(key.encode()) <= 200
        assert not {"/", "\\", "\0"} & set(key)


@given(TEXTS)
@example("\U00020000" * 300)
def test_a_safe_key_is_valid(text):
    assert is_valid_resume_key(safe_key(text))


@given(TEXTS, TEXTS)
def test_different_texts_get_different_files(text, other):
    texts = {text, other, text.upper(), text.lower(), text + " ", text + "/", safe_key(text)}
    texts |= {unicodedata.normalize(form, text) for form in ("NFC", "NFD")}
    keys = [safe_key(text) for text in texts]
    assert len(set(map(file_when_blind_to_case, keys))) == len(texts)
    assert len(set(map(fold_key, keys))) == len(texts)


def test_safe_keys_never_change_because_stored_runs_are_filed_under_them():
    assert safe_key("main.py") == "main.py"
    assert safe_key("") == "~e3b0c44298fc1c149afbf4c8996fb924"
    assert safe_key("src/Main.py").startswith("src-Main-py~")
