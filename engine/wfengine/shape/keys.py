"""Resume keys. A key becomes the file `<key>.jsonl` on Linux, macOS and Windows alike."""

import re
import unicodedata

from wfengine.shape.parts import quoted

MAX_KEY_BYTES = 200

_FORBIDDEN = re.compile(r'[/\\#@<>:"|?*\x00-\x1f\x7f-\x9f\ud800-\udfff]')
_DEVICE = re.compile(
    r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *(\.|\Z)", re.IGNORECASE
)
_PLAIN = re.compile(r"[a-z0-9_][a-z0-9_. -]*")


def key_fault(key: object) -> str | None:
    """Why `key` is not a valid resume key, or None if it is one."""
    if not isinstance(key, str):
        return "is not a string"
    if not key:
        return "is empty"
    if forbidden := _FORBIDDEN.search(key):
        return f"contains {quoted(forbidden[0])}"
    if len(key.encode()) > MAX_KEY_BYTES:
        return f"is longer than {MAX_KEY_BYTES} bytes of UTF-8"
    if key in (".", ".."):
        return "names a folder"
    if _DEVICE.match(key):
        return "is a device name on Windows"
    return None


def is_valid_resume_key(key: object) -> bool:
    """Whether `key` is one file name on every system. Never raises."""
    return key_fault(key) is None


def fold_key(key: str) -> str:
    """Equal for keys that a file system blind to case and Unicode form takes for one file."""
    # Windows compares upper case, which joins a few letters that case folding keeps apart.
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", key).upper().casefold())


def safe_key(text: str) -> str:
    """A valid key for any text. Different texts give different files.

    Plain lower-case text is its own key. Any other gets a digest after a `~`, which no plain
    text holds, so the two kinds cannot meet.
    """
    if _PLAIN.fullmatch(text) and is_valid_resume_key(text):
        return text
    import hashlib  # Loads OpenSSL, which linting has no use for.

    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
    readable = re.sub(r"\W+", "-", text)[:40].strip("-")
    return f"{readable}~{digest}"
