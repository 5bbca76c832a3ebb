"""Summarises a run, a screen or a fit as HTML for a notebook."""

from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path
from typing import Any

import polars as pl

from ._contents import Contents
from ._groups import species_of

# A longer list of values is shown as its length and its two ends.
_LISTED = 4
_LEFT = 'style="text-align:left;vertical-align:top"'
_BAR = (
    '<span style="display:inline-block;width:{:.1f}em;height:0.7em;background:#4c78a8"></span> {}'
)
_BAR_EMS = 12


def html(results: Contents) -> str:
    """Every text is escaped where it enters, as models, paths and starts are the user's own."""
    parts = results._held_parts()
    cells = results.cells if "cells" in parts else None
    count = 0 if cells is None else cells.height
    state = f"{count:,} cell{'' if count == 1 else 's'}"
    if not results.complete:
        state = f"unfinished, {state} so far"
    rows = list(_model(results.spec))
    if cells is not None and count:
        rows += [*_settings(results, cells), *_outcomes(cells)]
    place = results._place if hasattr(results, "path") else None
    return _page(type(results).__name__, place, state, rows, parts)


def screen_html(path: Path, manifest: dict[str, Any], report: dict[str, Any] | None) -> str:
    """An unfinished screen has no ``report``."""
    spec, sets = manifest["spec"], manifest["sets"]
    given = [_given(name, values) for name, values in (spec.get("set") or {}).items()]
    sample = [f"a Sobol sample of {spec['sample']:,}"] if spec.get("sample") else []
    shard = [escape(f"shard {manifest['shard']}")] if manifest["shard"] else []
    rows = [*_model(spec), ("Screened", "<br>".join(given + sample + shard))]
    counts = sorted(manifest["counts"].items(), key=lambda it: -it[1])
    rows.append(("Linear region", "<br>".join(_bar(n / sets, f"{it}: {n:,}") for it, n in counts)))
    if report is None:
        return _page("Screen", path, f"unfinished, {sets:,} sets so far", rows, ["counts"])
    share, low, high = (f"{100 * report['hit_share'][it]:.4g}%" for it in ("share", "low", "high"))
    rows.append(("Hits", f"{share}, with the 95% interval {low} to {high}" if sample else share))
    if ranking := report["ranking"]:
        line = "{name}: {importance:.2f}, with hits from {low:.4g} to {high:.4g}"
        bars = (_bar(it["importance"], line.format(**it)) for it in ranking)
        rows.append(("Importance", "<br>".join(bars)))
    state = f"{manifest['hits']:,} hits in {sets:,} sets"
    return _page("Screen", path, state, rows, ["hits", "counts", "shares", "ranking"])


def fit_html(path: Path, spec: dict[str, Any], report: dict[str, Any]) -> str:
    rows, state = list(_model(spec)), f"{report['cells']:,} cells"
    if report["resembles"]:
        shade = "dark" if report["inverted"] else "bright"
        rows.append(("Picture", escape(f"{report['species']}, {shade} where that is high")))
        rows.append(("Best cell", "{best_cell}, at distance {distance:.2f}".format(**report)))
        for name, it in report["parameters"].items():
            line = "{best:.4g}, with the 90% interval {low:.4g} to {high:.4g}".format(**it)
            remark = "" if it["constrained"] else "; the picture does not constrain it"
            rows.append((escape(name), line + remark))
    else:
        state += ", and in these ranges the model makes nothing like the picture"
    return _page("Fit", path, state, rows, ["parameters", "resembles", "run"])


def _page(
    kind: str, place: object, state: str, rows: Iterable[tuple[str, str]], parts: Iterable[str]
) -> str:
    rows = [*rows, ("Holds", " ".join(f"<code>.{part}</code>" for part in [*parts, "plot()"]))]
    body = "".join(f"<tr><th {_LEFT}>{name}</th><td {_LEFT}>{it}</td></tr>" for name, it in rows)
    where = "" if place is None else f" <code>{escape(str(place))}</code>"
    return f"<div><p><b>feedkill.{kind}</b>{where}: {state}</p><table>{body}</table></div>"


def _bar(share: float, text: str) -> str:
    return _BAR.format(_BAR_EMS * share, escape(text))


def _given(name: str, values: object) -> str:
    """Shows a parameter of a screen, whose spec has a list, a number or a text for it."""
    return _values(pl.Series(name, values if isinstance(values, list) else [values], strict=False))


def _model(spec: dict[str, Any]) -> Iterator[tuple[str, str]]:
    model = spec.get("model") or {"name": "gray-scott", "equations": {}}
    lines = [escape(model["name"])] if model.get("name") else []
    rates = zip(species_of(model["equations"]), model["equations"].values(), strict=True)
    formulas = [f"d{species}/dt = {rate}" for species, rate in rates]
    formulas += [f"{name} = {value}" for name, value in (model.get("let") or {}).items()]
    yield "Model", "<br>".join(lines + [f"<code>{escape(it)}</code>" for it in formulas])


def _settings(results: Contents, cells: pl.DataFrame) -> Iterator[tuple[str, str]]:
    spec = results.spec
    varying = [name for name in results._parameters if cells[name].n_unique() > 1]
    fixed = [name for name in results._parameters if name not in varying]
    if varying:
        yield "Swept", "<br>".join(_values(cells[name]) for name in varying)
    if fixed:
        yield (
            "Fixed" if results.complete else "So far",
            "; ".join(_values(cells[name]) for name in fixed),
        )

    def setting(name: str) -> str:
        is_own = results._may_differ(name) and name in cells
        return _values(cells[name] if is_own else pl.Series(name, [spec[name]]))

    mesh = [_values(cells["nx"]), _values(cells["ny"])] if spec["size"] == "auto" else []
    domain = [*(mesh or [setting("size")]), setting("length"), escape(spec["boundary"])]
    yield "Domain", "; ".join([*domain, *map(escape, _shape_and_growth(spec))])
    if walls := spec.get("wall"):
        conditions = (f"<code>{escape(f'{key} = {it}')}</code>" for key, it in walls.items())
        yield "Walls", "<br>".join(conditions)
    stepping = [_values(cells[name]) for name in ("dt", "scheme", "precision") if name in cells]
    yield "Stepping", "; ".join([setting("time"), *stepping])
    replicates = cells["replicate"].n_unique()
    starts = [_values(cells["start"]), *([f"{replicates} replicates"] if replicates > 1 else [])]
    yield "Starts", "; ".join(starts)


def _shape_and_growth(spec: dict[str, Any]) -> Iterator[str]:
    if shape := spec.get("shape"):
        # A picture is stored whole, as a data URL.
        yield "shape of a picture" if shape.startswith("data:") else f"shape = {shape}"
    if growth := spec.get("growth"):
        yield f"growth = {growth}"


def _values(column: pl.Series) -> str:
    values = column.drop_nulls().unique().sort()
    ends = values if len(values) <= _LISTED else values.gather([0, len(values) - 1])
    shown = [f"{value:.6g}" if isinstance(value, float) else str(value) for value in ends]
    if len(values) <= _LISTED:
        return escape(f"{column.name} = {', '.join(shown)}")
    return escape(f"{column.name}: {len(values):,} values from {shown[0]} to {shown[1]}")


def _outcomes(cells: pl.DataFrame) -> Iterator[tuple[str, str]]:
    for name in ("regime", "pattern"):
        if name not in cells or cells[name].null_count() == cells.height:
            continue
        counts = cells[name].drop_nulls().value_counts(name="count")
        lines = [
            _bar(count / cells.height, f"{label}: {count:,}") if cells.height > 1 else escape(label)
            for label, count in counts.sort("count", name, descending=[True, False]).rows()
        ]
        yield name.capitalize(), "<br>".join(lines)
    if diverged := (cells["status"] == "diverged").sum():
        yield "Diverged", f"{diverged:,}"
