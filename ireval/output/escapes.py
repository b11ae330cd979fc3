"""Escape users' text, so that no format reads it as markup or as a command."""

from __future__ import annotations

import re

# Control characters, and those that reverse the direction of the text after them.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
PLAIN_MARKS = str.maketrans("↑↓▲▼†‡–…", "+-^v><-~")
LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
} | {mark: "\\" + mark for mark in "&%$#_{}"}
# pdflatex knows these only as mathematics.
SYMBOLS = zip(
    "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΠΣΦΨΩ↑↓→←≥≤≠≈∞†‡§¶▲▼⇑⇓",
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "  # noqa: SIM905
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Pi Sigma Phi Psi Omega uparrow downarrow "
    "rightarrow leftarrow geq leq neq approx infty dagger ddagger mathsection mathparagraph "
    "bigtriangleup bigtriangledown Uparrow Downarrow".split(),
    strict=True,
)
LATEX_TABLE = str.maketrans(LATEX | {mark: f"$\\{name}$" for mark, name in SYMBOLS} | {"−": "$-$"})


class Typeset(str):
    """Text that has a form of its own in LaTeX, which the user wrote."""

    latex: str

    @classmethod
    def of(cls, text: str, latex: str) -> Typeset:
        typeset = cls(text)
        typeset.latex = latex
        return typeset


def for_terminal(text: str, keep: str = "") -> str:
    """Text with its control characters spelled out, except those in `keep`."""
    if text.isprintable():
        return text
    return UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def for_encoding(text: str, encoding: str) -> str:
    """Text that this encoding can hold, with plain marks if it lacks ours."""
    if text.encode(encoding, "replace").decode(encoding) == text:
        return text
    return text.translate(PLAIN_MARKS).encode(encoding, "backslashreplace").decode(encoding)


def for_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]|^[#+-](?= )|:(?=//)", r"\\\g<0>", for_terminal(text))


def for_latex(text: str) -> str:
    if isinstance(text, Typeset):
        return text.latex
    return re.sub("-(?=-)", "-{}", for_terminal(text).translate(LATEX_TABLE))


def for_html(text: str) -> str:
    import html

    # Notebooks typeset whatever stands between two dollar signs in one piece of text.
    return html.escape(for_terminal(text)).replace("$", "<span>$</span>")
