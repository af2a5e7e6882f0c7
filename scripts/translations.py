"""Brings the Chinese catalogue in line with the source, and compiles it."""

import ast
from pathlib import Path

import polib

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "plugin/settlementlab/protocol/locale/zh_CN.po"
FOLDERS = ("processing_providers", "scripts/workflows", "plugin")


def source_texts():
    """Each literal given to `tr` or `later`, with the first file that has it."""
    texts = {}
    for path in (path for folder in FOLDERS for path in sorted((ROOT / folder).rglob("*.py"))):
        literals = [
            node.args[0]
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("tr", "later")
            if isinstance(node.args[0], ast.Constant)
        ]
        for literal in sorted(literals, key=lambda node: (node.lineno, node.col_offset)):
            texts.setdefault(literal.value, path.relative_to(ROOT).as_posix())
    return texts


def read_catalogue():
    return polib.pofile(SOURCE, wrapwidth=0)


def main():
    catalogue = read_catalogue()
    known = {entry.msgid: entry.msgstr for entry in catalogue}
    catalogue[:] = [
        polib.POEntry(msgid=text, msgstr=known.get(text, ""), occurrences=[(path, "")])
        for text, path in source_texts().items()
    ]
    catalogue.save()
    catalogue.save_as_mofile(SOURCE.with_suffix(".mo"))
    print(f"{len(catalogue.untranslated_entries())} of {len(catalogue)} texts are untranslated")


if __name__ == "__main__":
    main()
