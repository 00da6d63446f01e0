"""Writes docs/findings.md and its Chinese twin from data/causes.tsv."""

import re

import translations

OPENINGS = {
    "findings.md": """# Finding codes

A report prints these in brackets, and `cudnnctl explain CODE` prints the same entry. The report's own `fix` line is
more exact, since it knows your computer. `scripts/findings_page.py` makes this page from `data/causes.tsv`.
""",
    "findings.zh.md": """# 诊断代码

报告把这些代码写在方括号里，`cudnnctl explain CODE` 会显示同样的内容。报告里的“修复”一行针对你的电脑，
因此更准确。本页由 `scripts/findings_page.py` 根据 `data/causes.tsv` 生成。
""",
}
LABELS = {"findings.md": ["Symptom", "Cause", "Fix"], "findings.zh.md": ["现象", "原因", "修复"]}


def page(name: str) -> str:
    words = translations.read(translations.CHINESE) if ".zh." in name else {}
    text = OPENINGS[name]
    for row in sorted(translations.rows("causes.tsv"), key=lambda row: row["code"]):
        text += f"\n## {row['code']}\n\n"
        for label, column in zip(LABELS[name], ["symptom", "message", "fix"], strict=True):
            entry = words.get((row[column], ""))
            sentence = entry.forms[0] if entry else row[column]
            text += f"- **{label}:** " + re.sub(r"(\*|__|\\)", r"\\\1", sentence) + "\n"
    return text


if __name__ == "__main__":
    for name in OPENINGS:
        (translations.ROOT / "docs" / name).write_text(page(name), encoding="utf-8")
