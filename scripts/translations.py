"""Brings resources/i18n/zh_CN.po in line with the source, and compiles it for the worker."""

from pathlib import Path

from babel.messages import Catalog, extract, mofile, pofile

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "resources" / "i18n" / "zh_CN.po"
FOLDERS = ("processing_providers", "scripts/workflows", "plugin")


def source_texts():
    """Each literal given to `tr`, with the first file that has it."""
    texts = {}
    for path in (path for folder in FOLDERS for path in sorted((ROOT / folder).rglob("*.py"))):
        for _, text, *_ in extract.extract_from_file("python", path, keywords={"tr": None}):
            texts.setdefault(text, path.relative_to(ROOT).as_posix())
    return texts


def read_catalogue():
    with SOURCE.open("rb") as file:
        return pofile.read_po(file)


def main():
    old = read_catalogue()
    new = Catalog(
        locale="zh_CN",
        project="Settlement Lab",
        header_comment=old.header_comment,
        fuzzy=False,
    )
    new.mime_headers = old.mime_headers
    for text, path in source_texts().items():
        new.add(text, old[text].string if text in old else "", locations=[(path, None)])
    with SOURCE.open("wb") as file:
        pofile.write_po(file, new, width=0)
    with SOURCE.with_suffix(".mo").open("wb") as file:
        mofile.write_mo(file, new)
    print(f"{sum(not message.string for message in new)} of {len(new)} texts are untranslated")


if __name__ == "__main__":
    main()
