import io
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib as mpl
import numpy as np
import polars as pl
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

import feedkill

pytestmark = pytest.mark.filterwarnings("ignore:.*(fields.zarr is missing|finer than their mesh)")

PEARSON = Path(__file__).parents[2] / "data/pearson"
BARE = {"no_curves": True, "no_letters": True, "legend": False}
QUICK = {"backend": "cpu", "threads": 1, "progress": False}
# Each cell stays uniform, at u = a + log(c).
LEVELS = {"equation": {"u": "lap(u) + a + log(c) - u"}, "init": {"u": "a + log(c)"}, "noise": 0}
LEVELS |= {"size": 16, "length": 16, "time": 1, **QUICK}
SPOT = {"feed": 0.03, "kill": 0.066, "geometry": "disc", "vary": {"k": (0.064, 0.08)}}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    grid = {"a": [1, 2, 3, 4], "c": "log:1:100:3"}
    return feedkill.sweep(**LEVELS, set=grid, no_figures=True, out=tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module")
def spot(tmp_path_factory):
    return feedkill.continuation(**SPOT, no_figures=True, out=tmp_path_factory.mktemp("spot"))


def axes(count=1, size=(6, 5)):
    figure = Figure(size, dpi=150)
    FigureCanvasAgg(figure)
    return figure.subplots(1, count)


def colours_at(ax, points):
    """The colours that are rendered at these data coordinates, from 0 to 255."""
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3].astype(int)
    x, y = ax.transData.transform(points).astype(int).T
    return pixels[y, x]


def assert_shows(drawing, points, values, tolerance=4):
    expected = drawing.mappable.to_rgba(np.asarray(values), bytes=True)[:, :3]
    np.testing.assert_allclose(colours_at(drawing.axes[0], points), expected, atol=tolerance)


def entries(legend):
    return [it.get_text() for it in legend.get_texts()]


def test_a_heat_map_has_each_cell_at_its_parameters_in_the_colour_of_its_value(run):
    ax = axes()
    drawing = run.plot(ax=ax, column="cell", x="a", y="c", **BARE)
    assert (ax.get_xscale(), ax.get_yscale()) == ("linear", "log")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "c")
    assert ax.get_xlim() == pytest.approx((0.5, 4.5))
    assert len(ax.collections) == 1
    assert drawing.colorbar.ax.get_ylabel() == "cell"
    assert_shows(drawing, run.cells["a", "c"].to_numpy(), run.cells["cell"])


@pytest.mark.parametrize("zoom", [{}, {"xlim": (0.8, 4.3), "ylim": (300, 0.5)}])
def test_the_tiles_of_an_atlas_lie_at_their_parameters_on_a_log_axis(run, zoom):
    ax = axes()
    drawing = run.plot("atlas", ax=ax, x="a", y="c", **BARE)
    ax.set(**zoom)
    points = run.cells["a", "c"].to_numpy()
    assert_shows(drawing, points, points[:, 0] + np.log(points[:, 1]))


def test_each_regime_of_pearsons_map_has_one_colour_of_its_own():
    run, ax = feedkill.open(PEARSON), axes()
    run.plot(ax=ax, **BARE)
    for artist in [*ax.collections[1:], *ax.texts]:
        artist.remove()
    on_grid = pl.col("F").is_in(run.spec["feed"]) & pl.col("k").is_in(run.spec["kill"])
    cells = run.cells.filter(on_grid)
    colours = list(map(tuple, colours_at(ax, cells["k", "F"].to_numpy())))
    pairs = set(zip(cells["regime"], colours, strict=True))
    assert len(pairs) == len(set(colours)) == cells["regime"].n_unique() > 10


def test_no_seam_shows_between_cells():
    ax = axes()
    feedkill.open(PEARSON).plot(ax=ax, **BARE)
    through_blue = np.linspace((0.037, 0.04), (0.05, 0.075), 2000)
    for text in ax.texts:
        text.set_visible(False)
    assert np.ptp(colours_at(ax, through_blue), axis=0).max() <= 3


def test_a_field_is_upright_unstretched_and_blank_outside_its_shape():
    ramp = {"equation": {"u": "1e-6*lap(u)"}, "init": {"u": "x + 3*y"}, "noise": 0, "time": 1}
    sim = feedkill.simulate(**ramp, shape="disc", size=48, length=12, **QUICK)
    ax = axes(size=(8, 4))
    drawing = sim.plot(ax=ax)
    points = [(3, 4), (9, 4), (6, 10)]
    values = [sim.fields.u.sel(x=x, y=y, method="nearest").item() for x, y in points]
    assert_shows(drawing, points, values, tolerance=12)
    assert ax.get_aspect() == pytest.approx(1)
    assert colours_at(ax, [(0.5, 0.5)]).min() > 230


def test_one_axes_gets_the_branch_with_a_mark_at_each_event(spot):
    ax = axes()
    drawing = spot.plot(ax=ax)
    assert (ax.get_xlabel(), ax.get_title("left")) == ("k", "")
    assert {"stable", "unstable"} <= set(entries(drawing.legend))
    marks = np.concatenate([it.get_offsets()[:, 0] for it in ax.collections[1:]])
    for k in spot.events["k"]:
        assert np.abs(marks - k).min() < 1e-9
    assert isinstance(ax.collections[0], LineCollection)
    drawn = np.concatenate(ax.collections[0].get_segments())[:, 0]
    for k in spot.branch["k"]:
        assert np.abs(drawn - k).min() < 1e-9
    assert not (spot.path / "figures").exists()


def test_a_mark_keeps_its_size_in_points(spot):
    def width(size, dpi):
        ax = axes(size=size)
        spot.plot(ax=ax)
        ax.figure.set_dpi(dpi)
        disc = ax.collections[-2]
        return disc.get_paths()[0].get_extents(disc.get_transform()).width * 72 / dpi

    assert width((3, 3), 72) == pytest.approx(8.4) == width((9, 5), 300)


def test_several_panels_need_as_many_axes(spot, run):
    pair = axes(2)
    spot.plot(ax=pair, title="Both")
    assert [it.get_xlabel() for it in pair] == ["k", "r"]
    assert pair[0].figure.get_suptitle() == "Both"
    three = axes(3)
    with pytest.raises(ValueError, match=r"branch has 2 panels.*not 3"):
        spot.plot(ax=three)
    assert not any(it.has_data() for it in three)
    with pytest.raises(ValueError, match=r"has 1 panel;.*not 2"):
        run.plot(ax=list(axes(2)))


def test_a_continuation_is_drawn_inline_and_into_a_file(spot):
    assert spot.plot().data.startswith(b"\x89PNG")
    assert "rate of loss" in spot.plot(out="b.svg", label={"k": "rate of loss"}).read_text()
    with pytest.raises(ValueError, match="need trace"):
        spot.plot("curves")
    with pytest.raises(ValueError, match="give branch, curves or balloon"):
        spot.plot("atlas")


def test_an_opened_continuation_needs_its_figure_as_data(spot):
    with pytest.raises(ValueError, match="repeat the call"):
        feedkill.Continuation(spot.path).plot(ax=axes())
    feedkill.continuation(**SPOT, format="json", out="spot")
    assert feedkill.Continuation("spot").plot(ax=axes()).axes[0].get_xlabel() == "k"


def test_a_continuation_whose_model_has_changed_is_not_drawn():
    shutil.copy(PEARSON.parent / "models/schnakenberg.toml", "own.toml")
    row = {"start": "turing", "length": 12, "vary": {"Dv": (20, 60)}, "set": {"Dv": 40}}
    found = feedkill.continuation(model="own.toml", **row, no_figures=True, out="row")
    text = Path("own.toml").read_text()
    Path("own.toml").write_text(text.replace("Dv*lap(v)", "1.1*Dv*lap(v)"))
    with pytest.raises(ValueError, match="can no longer be reproduced"):
        found.plot(ax=axes())


def test_a_screen_is_drawn_and_nothing_is_written(run):
    ranges = {"a": "0.01:0.5", "Dv": "log:2:200"}
    found = feedkill.screen(model="schnakenberg", set=ranges, sample=500, no_figures=True, out="s")
    before = [sorted(it.path.rglob("*")) for it in (found, run)]
    pair = found.plot("shares", ax=axes(2)).axes
    assert {it.get_xlabel(): it.get_xscale() for it in pair} == {"a": "linear", "Dv": "log"}
    assert found.plot(ax=axes()).colorbar is not None
    run.plot(ax=axes())
    assert [sorted(it.path.rglob("*")) for it in (found, run)] == before


def test_the_users_curves_lie_on_top_keep_the_limits_and_join_the_legend(run):
    ax = axes()
    ax.scatter([2], [10], s=400, c="#ff0000", label="before")
    assert run.plot(ax=ax, x="a", y="c", legend=False).legend is ax.get_legend() is None
    limits = ax.axis()
    (line,) = ax.plot([-5, 50], [1, 1], linewidth=5, label="after")
    assert line.get_color() == mpl.rcParams["axes.prop_cycle"].by_key()["color"][0]
    assert {"before", "unclassified", "after"} <= set(entries(ax.figure.legend()))
    assert colours_at(ax, [(2, 10), (3, 1)]).tolist() == [[255, 0, 0], [31, 119, 180]]
    assert ax.axis() == limits


def test_the_colour_bar_can_be_left_out(run):
    ax = axes()
    drawing = run.plot("atlas", ax=ax, colorbar=False)
    assert drawing.colorbar is None
    assert ax.figure.axes == [ax]
    assert drawing.mappable.get_clim()[0] == pytest.approx(1, abs=0.01)


def test_the_legend_leaves_a_map_most_of_a_journals_column():
    ax = Figure(figsize=(3.4, 3.6), layout="constrained").subplots()
    feedkill.open(PEARSON).plot(ax=ax)
    ax.figure.savefig(io.BytesIO(), format="png")
    assert ax.get_position().width > 0.7


def test_a_compact_legend_groups_its_symbols():
    drawing = feedkill.open(PEARSON).plot(ax=axes(), legend="compact")
    assert entries(drawing.legend)[:2] == ["uniform", "spots"]
    drawing.axes[0].figure.savefig(io.BytesIO(), format="pdf")


def test_text_from_the_command_is_literal_and_labels_go_to_matplotlib_as_they_are(run):
    ax = axes()
    run.plot(ax=ax, x="a", y="c", label={"a": r"$\bad{$, 1"}, ylabel=r"$\alpha$", title="$x^2$")
    assert (ax.get_ylabel(), ax.get_title()) == (r"$\alpha$", "$x^2$")
    file = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(file, format="svg")
    assert r">$\bad{$, 1<" in file.getvalue()


def test_an_axis_of_names_keeps_them():
    sim = feedkill.simulate(
        feed=[0.03, 0.04],
        kill=0.06,
        start=["square", "drops"],
        size=32,
        length=0.3125,
        time=10,
        **QUICK,
    )
    ax = axes()
    sim.plot(ax=ax, x="start", y="F")
    assert {it.get_text() for it in ax.get_xticklabels()} == {"square", "drops"}


def test_the_style_keywords_reach_the_command(run):
    names = {"xlabel": "Across, here", "label": {"c": "Up, there"}, "smooth": True}
    text = run.plot(x="a", y="c", format="svg", **names).data.decode()
    assert all(it in text for it in ("Across, here", "Up, there", "<image"))
    feedkill.sweep(**LEVELS, set={"a": [1, 2], "c": [1, 2]}, format="svg", **names, out="run")
    assert "Across, here" in Path("run/figures/phase_diagram.svg").read_text()
    assert run.plot(ax=axes(), smooth=True).axes[0].get_aspect() == "auto"


def test_what_does_not_go_with_axes_is_refused(run):
    for keywords, message in [
        ({"ax": "left"}, r"^ax: .*give "),
        ({"ax": []}, r"^ax: .*give "),
        ({"ax": axes(), "out": "a.png"}, "out does not go with ax"),
        ({"ax": axes(), "format": "svg"}, "format does not go with ax"),
        ({"ax": axes(), "figure": "gallery"}, "gallery .*axes"),
        ({"ax": axes(), "colorbar": "no"}, "True or False"),
        ({"ax": axes(), "colourbar": False}, 'did you mean "colorbar"'),
        ({"colorbar": False}, "only with ax"),
    ]:
        with pytest.raises(ValueError, match=message):
            run.plot(**keywords)


def test_matplotlib_is_optional_and_its_absence_is_explained(run):
    code = (
        "import sys; sys.modules['matplotlib'] = None\n"
        f"import feedkill; run = feedkill.open({str(run.path)!r})\n"
        "print(run.plot().format); run.plot(ax=object())"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "png\n"
    assert "feedkill[matplotlib]" in done.stderr.splitlines()[-1]
