"""A study's table for a paper: a row per method, and a column per scenario."""

import re

import pandas as pd

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}"},  # A rule or a \\ would take the last two.
}


def cells(table: pd.DataFrame) -> pd.DataFrame:
    """From `Study.table`."""
    texts: dict[str, dict[str, str]] = {}
    for method, scenario, iqm, low, high, _ in table.reset_index().itertuples(index=False):
        texts.setdefault(method, {})[scenario] = f"{iqm:.2f}" + ("" if pd.isna(low) else f" ({low:.2f} to {high:.2f})")
    return pd.DataFrame(list(texts.values()), index=list(texts)).fillna("-")


def markdown(table: pd.DataFrame) -> str:
    head, *body = ([re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", cell) for cell in row] for row in _rows(table))
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *body))


def latex(table: pd.DataFrame) -> str:
    rows = _rows(table)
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


def _rows(table: pd.DataFrame) -> list[list[str]]:
    texts = cells(table)
    rows = [["method", *texts.columns], *texts.itertuples(name=None)]
    return [[" ".join(str(cell).split()) for cell in row] for row in rows]
