"""Keeps data/zh.tsv in step with the English in the sources: adds rows to fill in, and drops those that are unused."""

import ast
import csv
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TABLE = ROOT / "data/zh.tsv"
HEADER = """\
# Simplified Chinese, model-translated. scripts/phrases.py adds and drops rows; "=" marks a text that stays as it is.
# Keep each %s and {name}. Outside cli/, %2$s reorders. \\n is a line end, and \\s a space at either end.
english	chinese
"""
# Their strings are other programs' input, or are only compared.
NOT_FOR_PEOPLE = re.compile(
    r"cli/(completions|bench_csv|verbatim|suggestions)|src/base/(shell|json)|src/binary/(elf|pe|ld)|src/os/.*/(owners|input)"
    r"|src/project/(build_settings|batch_file|variables)|src/plan/profiles|src/gpu/|src/operation/language"
)
COLUMNS = {
    "findings.tsv": ["message", "fix"],
    "gpu_findings.tsv": ["message", "fix"],
    "causes.tsv": ["symptom", "message", "fix"],
    "advice.tsv": ["text"],
    "licences.tsv": ["title"],
    "framework_names.tsv": ["note"],
}
STRING = r'"(?:\\.|[^"\\\n])*"'


def rows(name: str) -> list[dict[str, str]]:
    lines = (ROOT / "data" / name).read_text(encoding="utf-8").splitlines()
    return list(csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t", quoting=csv.QUOTE_NONE))


def literals(source: str) -> list[str]:
    """The strings of a C file, joined as the compiler joins them."""
    macros = dict(re.findall(rf"#define (\w+) ({STRING})", source)) | {"LOCK_NAME": '"cudnnctl.lock"'}
    macros["PIN_NAME"] = '".cudnnctl-version"'
    piece = "|".join([STRING, *(rf"\b{name}\b" for name in macros)])
    found = re.findall(rf"//.*|^#.*|'(?:\\.|[^'\\])+'|((?:(?:{piece})\s*)+)", source, re.MULTILINE)
    return [
        "".join(ast.literal_eval(macros.get(part, part)) for part in re.findall(piece, run)) for run in found if run
    ]


def is_sentence(text: str) -> bool:
    words = re.sub(r"%[-0-9.*lz]*[a-zA-Z]|\{.*?\}", "", text)
    is_for_programs = "|" in text.replace(" | ", "") or "\r" in text or text.startswith("#")
    return " " in text and not is_for_programs and bool(re.search(r"(?<![-\w])[A-Za-z][a-z]+\b", words))


def english() -> dict[str, bool]:
    """Every string of the program, and whether it needs a row."""
    texts: dict[str, bool] = {}
    for name, columns in COLUMNS.items():
        texts |= {row[column]: is_sentence(row[column]) for row in rows(name) for column in columns if row[column]}
    for path in sorted([*ROOT.glob("cli/*.c"), *ROOT.glob("src/**/*.[ch]")]):
        is_exempt = NOT_FOR_PEOPLE.match(path.relative_to(ROOT).as_posix())
        for text in literals(path.read_text(encoding="utf-8")):
            is_flag_list = path.name == "commands.c" and text.startswith(" ")
            texts[text] = texts.get(text, False) or (is_sentence(text) and not is_exempt and not is_flag_list)
        for text in re.findall(rf"#define BY_\w+ ({STRING})", path.read_text(encoding="utf-8")):
            texts[ast.literal_eval(text)] = is_sentence(text)
    return texts


def escaped(text: str) -> str:
    return re.sub(r"^ | $", r"\\s", text.replace("\n", "\\n"))


def chinese() -> dict[str, str]:
    return {row["english"]: row["chinese"] or "" for row in rows(TABLE.name)}


def table() -> str:
    known = chinese()
    wanted = [escaped(text) for text, is_needed in english().items() if is_needed or escaped(text) in known]
    return HEADER + "".join(f"{text}\t{known.get(text, '')}\n" for text in wanted)


if __name__ == "__main__":
    TABLE.write_text(table(), encoding="utf-8")
