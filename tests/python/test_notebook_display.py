import io
import re
import shutil
from html import unescape
from pathlib import Path

import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image

import feedkill

FIXTURES = Path(__file__).parents[1] / "fixtures"
MESH = {"size": 32, "length": 0.3125, "time": 200, "backend": "cpu"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    grid = {"feed": "0.02:0.06:0.01", "kill": [0.055, 0.06], "dt": [0.5, 1]}
    out = tmp_path_factory.mktemp("display") / "run"
    return feedkill.sweep(**grid, **MESH, track="u_mean", no_figures=True, out=out)


@pytest.fixture(scope="module")
def sim():
    return feedkill.simulate(feed=0.03, kill=0.06, save_every=100, **MESH)


def words(markup):
    return " ".join(unescape(re.sub("<[^>]*>", " ", markup)).split())


def svg(results, *figure, **keywords):
    return results.plot(*figure, format="svg", **keywords).data.decode()


def test_a_run_shows_what_was_swept_and_what_was_found(run):
    shown = words(DisplayFormatter().format(run)[0]["text/html"])
    assert shown.startswith(f"feedkill.Run {run.path} : 20 cells")
    for fact in ("du/dt = Du*lap(u)", "F: 5 values from 0.02 to 0.06", "k = 0.055, 0.06", "32x32"):
        assert fact in shown
    for regime, count in run.cells["regime"].value_counts().rows():
        assert f"{regime}: {count}" in shown
    assert ".series" in shown
    assert ".trajectories" not in shown


def test_a_simulation_shows_the_numerics_that_it_chose():
    sim = feedkill.simulate(model="brusselator", time=0.5)
    shown = words(sim._repr_html_())
    assert shown.startswith("feedkill.Simulation : 1 cell Model brusselator")
    for name in ("nx", "length", "dt"):
        assert f"{name} = {sim.cells[name].item():g}" in shown


def test_the_users_text_is_escaped():
    model = {"name": "<script>alert(1)</script>", "equations": {"u": "lap(u) - u"}}
    run = feedkill.sweep(model=model, size=8, length=8, time=1, no_figures=True, out="R&D")
    shown = run._repr_html_()
    assert "<script>" not in shown
    assert "&lt;script&gt;alert(1)" in shown
    assert "R&amp;D" in shown


@pytest.mark.parametrize("name", ["format-1", "format-2"])
@pytest.mark.parametrize("state", ["", "-unfinished"])
def test_every_released_format_is_shown_and_drawn(name, state):
    run = feedkill.open(FIXTURES / f"{name}{state}")
    shown = words(run._repr_html_())
    assert f"{run.cells.height} cell" in shown
    assert ("unfinished, " in shown) == bool(state)
    assert run.plot(dpi=40).name == "phase_diagram"


def test_a_run_with_no_rows_yet_is_shown():
    shutil.copytree(FIXTURES / "format-2-unfinished", "run")
    Path("run/cells.parquet").unlink()
    shown = words(feedkill.open("run")._repr_html_())
    assert "unfinished, 0 cells so far Model" in shown
    assert "du/dt" in shown


def test_a_figure_is_shown_at_its_printed_size_and_writes_nothing(run):
    before = set(run.path.rglob("*"))
    figure = run.plot(width=5)
    data, metadata = DisplayFormatter().format(figure)
    assert set(data) == {"image/png", "text/plain"}
    assert metadata["image/png"] == {"width": 480}
    assert Image.open(io.BytesIO(figure._repr_png_())).width == 960
    assert set(run.path.rglob("*")) == before
    assert list(Path().iterdir()) == []


def test_the_default_figure_suits_what_is_asked(run, sim):
    assert run.plot(dpi=40).name == "phase_diagram"
    assert run.plot(dpi=40, cell=3).name == "cell_3_final"
    assert run.plot(dpi=40, column="u_mean").name == "heatmap_u_mean"
    assert sim.plot(dpi=40).name == "final"


def test_any_figure_is_drawn_by_its_name(run, sim):
    for name in ("atlas", "series"):
        assert run.plot(name, dpi=40).name == name
    assert sim.plot("spectrum", dpi=40).name == "spectrum"
    assert "image/gif" in DisplayFormatter().format(sim.plot("movie"))[0]
    assert "<svg" in DisplayFormatter().format(sim.plot(format="svg"))[0]["image/svg+xml"]


@pytest.mark.parametrize(
    ("figure", "name", "head"),
    [
        (None, "a.png", b"\x89PNG"),
        (None, "new/a.SVG", b"<svg"),
        (None, "a.pdf", b"%PDF"),
        ("movie", "a.gif", b"GIF89a"),
    ],
)
def test_the_suffix_picks_the_format(sim, figure, name, head):
    path = sim.plot(figure, dpi=40, out=name)
    assert path == Path(name)
    files = {file for file in Path().rglob("*") if file.is_file()}
    assert files == {path, path.parent / ".feedkill/figures.jsonl"}
    assert head in path.read_bytes()[:100]


def test_keywords_draw_what_the_flags_draw(run, command):
    flags = (
        "--column u_mean --range=-1:2 --where dt=0.5 --x F --y k --xlim 0.02:0.05 --ylim 0.05:0.07"
        " --width 86mm --font-size 7 --no-caption --no-curves --colormap magma --format svg"
    )
    command("plot", run.path, *flags.split(), "--title=", "--out=flags")
    run.plot(
        column="u_mean",
        range=(-1, 2),
        where={"dt": 0.5},
        x="F",
        y="k",
        xlim=(0.02, 0.05),
        ylim="0.05:0.07",
        width="86mm",
        font_size=7,
        no_caption=True,
        no_curves=True,
        colormap="magma",
        title="",
        out="keywords.svg",
    )
    assert Path("keywords.svg").read_text() == Path("flags/heatmap_u_mean.svg").read_text()


def test_a_column_may_have_a_name_that_no_file_can(small):
    points = {"F": [0.02, 0.03] * 2, "k": [0.05] * 2 + [0.06] * 2, "mass (g/L)": [1, 2, 3, 4.5]}
    run = feedkill.sweep(points=points, out="run", **small)
    assert "mass (g/L)" in svg(run, column="mass (g/L)")


def test_false_hides_the_legend(run):
    assert svg(run, legend=False) == svg(run, no_legend=True) != svg(run)


def test_curves_are_continuations_or_their_directories(run):
    pulse = feedkill.continuation(
        feed=0.04,
        kill=0.062,
        vary={"k": (0.06, 0.075)},
        trace={"F": (0.035, 0.045)},
        no_figures=True,
        out="pulse",
    )
    assert svg(run, curves=pulse) == svg(run, curves=["pulse"]) != svg(run)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"figure": "nonesuch"}, "nonesuch.*phase_diagram"),
        ({"figure": ["atlas", "gallery"]}, "one figure at a time"),
        ({"column": "u_mean,v_mean"}, "one figure at a time"),
        ({"column": "nonesuch"}, "nonesuch"),
        ({"cell": 99}, "no finished cell 99"),
        ({"caption": False}, 'did you mean "no_caption"'),
        ({"xlim": (2, 1)}, "xlim"),
        ({"format": "jpg"}, "give png, svg or pdf"),
        ({"out": "figure"}, "names no format"),
        ({"out": "figure.gif"}, r"cannot be drawn as \.gif"),
        ({"out": "figure.png", "format": "pdf"}, "already names another"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing(run, keywords, message):
    with pytest.raises(ValueError, match=message):
        run.plot(**keywords)
    assert list(Path().iterdir()) == []
