"""Keeping users' text as text in each format."""

from __future__ import annotations

import html
import re

# Control characters, and those that reverse the direction of the text after them.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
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
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
} | {mark: "\\" + mark for mark in "&%$#_{}"}
LATEX_TABLE = str.maketrans(LATEX)


def for_terminal(text: str, keep: str = "") -> str:
    """Text with its control characters spelled out, except those in `keep`."""
    if text.isprintable():
        return text
    return UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def for_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]|^[#+-](?= )|:(?=//)", r"\\\g<0>", for_terminal(text))


def for_latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", for_terminal(text).translate(LATEX_TABLE))


def for_html(text: str) -> str:
    # Notebooks typeset whatever stands between two dollar signs in one piece of text.
    return html.escape(for_terminal(text)).replace("$", "<span>$</span>")
