"""A study's table for a paper: a row per method, and a column per scenario."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",  # A rule or a \\ before them would take these two for its own.
    "*": "{*}",
}


def cells(
    table: pd.DataFrame, failed: Iterable[tuple[str, str]], methods: Sequence[str], scenarios: Sequence[str]
) -> pd.DataFrame:
    """`Study.table` as text. `failed` are the (method, scenario) with a failed run, and the last two give the order."""
    texts = dict.fromkeys(failed, "failed")
    for place, iqm, low, high, runs, missing in table[["iqm", "low", "high", "runs", "missing"]].itertuples():
        interval = "" if pd.isna(low) else f" ({low:.2f} to {high:.2f})"
        shortfall = f", {runs} of {runs + missing} runs" if missing else ""
        texts[place] = f"{iqm:.2f}{interval}{shortfall}"
    rows = [name for name in methods if any(name == method for method, _ in texts)]
    columns = [name for name in scenarios if any(name == scenario for _, scenario in texts)]
    return pd.DataFrame([[texts.get((row, column), "-") for column in columns] for row in rows], rows, columns)


def markdown(texts: pd.DataFrame) -> str:
    head, *body = ([re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", cell) for cell in row] for row in _rows(texts))
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *body))


def latex(texts: pd.DataFrame) -> str:
    rows = _rows(texts)
    head, *body = (" & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in rows)
    lines = [
        rf"\begin{{tabular}}{{l{'c' * (len(rows[0]) - 1)}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
        r"\bottomrule",
    ]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _rows(texts: pd.DataFrame) -> list[list[str]]:
    rows = [[texts.index.name or "method", *texts.columns], *texts.itertuples(name=None)]
    return [[" ".join(str(cell).split()) for cell in row] for row in rows]
