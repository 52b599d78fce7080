"""Write docs/rules from the text in wflint/rules."""

from pathlib import Path

from wflint.rule_pages import all_pages

FOLDER = Path(__file__).parent.parent / "docs" / "rules"

if __name__ == "__main__":
    for stale in FOLDER.glob("*.md"):
        stale.unlink()
    for name, content in all_pages().items():
        (FOLDER / name).write_text(content, encoding="utf-8", newline="\n")
