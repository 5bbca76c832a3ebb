"""Three dimensions, from the flags to the files."""

import numpy as np
import pytest
from PIL import Image
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader

import feedkill

BOX = {"size": (20, 14, 9), "length": 0.24, "time": 60, "feed": 0.03, "kill": 0.06}
QUIET = {"backend": "cpu", "no_figures": True}


def test_the_extremes_are_those_of_the_adios2_example(hardware):
    start = np.stack([np.ones((64, 64, 64)), np.zeros((64, 64, 64))])
    start[:, 26:38, 26:38, 26:38] = np.reshape([0.25, 0.33], (2, 1, 1, 1))
    rates = {"feed": 0.01, "kill": 0.05, "du": 0.2 / 6, "dv": 0.1 / 6}
    steps = {"dt": 2, "time": 2000, "save_every": 20, "no_figures": True}
    if hardware["backend"] == "gpu":
        # This case amplifies rounding, of which software Vulkan has more than the CPU in float32.
        hardware["precision"] = 64
    run = feedkill.sweep(out="run", start=start, length=64, **rates, **steps, **hardware)
    assert run.trajectories.u.dims == ("cell", "time", "z", "y", "x")
    assert float(run.trajectories.u.min()) == pytest.approx(0.09083, abs=1e-4)
    assert float(run.trajectories.v.max()) == pytest.approx(0.67475, abs=1e-4)


def test_de_wits_bcc_lattice_lasts_as_spheres_of_low_u():
    # From noise these values give tubes, which are stable too.
    waves = "cos(pi*x/5)*cos(pi*y/5) + cos(pi*y/5)*cos(pi*z/5) + cos(pi*z/5)*cos(pi*x/5)"
    run = feedkill.sweep(
        out="run",
        model="brusselator",
        set={"a": 4.5, "b": 6.9, "Du": 2, "Dv": 16},
        init={"u": f"a - 0.3*({waves}) + 0.05*randn", "v": "b/a"},
        **{"size": "48x48x48", "length": 40, "dt": 0.005, "time": 300},
        **QUIET,
    )
    cell = run.cells.row(0, named=True)
    assert (cell["pattern"], cell["phase"], cell["nz"]) == ("spheres", "low", 48)
    assert cell["ground_components"] == 2 * 4**3
    assert cell["minkowski_euler"] == pytest.approx(2 * 4**3, rel=0.05)
    found = feedkill.classify(run.fields.u[0].values, axes="zyx", length=40)
    assert (found["pattern"], found["phase"]) == ("spheres", "low")


@pytest.mark.parametrize("precision", [32, 64])
def test_a_cell_is_drawn_and_written_for_paraview(command, precision):
    run = feedkill.sweep(out="run", precision=precision, save_every=20, **BOX, **QUIET)
    paths = command("plot", "run", "--cell", 0).split()
    (vti,) = (path for path in paths if path.endswith(".vti"))
    reader = vtkXMLImageDataReader()
    reader.SetFileName(vti)
    reader.Update()
    image = reader.GetOutput()
    assert image.GetDimensions() == (20, 14, 9)
    assert image.GetSpacing() == pytest.approx([0.012] * 3)
    assert image.GetOrigin() == pytest.approx([float(run.fields[axis][0]) for axis in "xyz"])
    for name in "uv":
        values = vtk_to_numpy(image.GetPointData().GetArray(name))
        np.testing.assert_array_equal(values.reshape(9, 14, 20), run.fields[name][0], strict=True)
    (movie,) = (path for path in paths if path.endswith(".gif"))
    with Image.open(movie) as frames:
        assert frames.n_frames == 4


@pytest.mark.parametrize("start", ["square", "drops", "rectangles", "scatter"])
def test_a_built_in_start_varies_along_every_axis(start):
    mesh = {"size": (48, 40, 36), "length": 0.576, "time": 0, "noise": 0}
    u = feedkill.sweep(out="run", start=start, **(BOX | mesh), **QUIET).fields.u[0]
    assert all(float(u.std(axis).max()) > 0.05 for axis in "xyz")


def test_shards_and_warm_starts_work_as_in_a_plane(command, assert_same_run):
    flags = BOX | QUIET | {"kill": [0.05, 0.055, 0.06], "boundary": "neumann"}
    whole = feedkill.sweep(out="whole", **flags)
    for index in range(2):
        feedkill.sweep(out=f"part{index}", shard=f"{index}/2", **flags)
    command("merge", "part0", "part1", "--out", "merged", "--no-figures")
    assert_same_run(feedkill.open("merged"), whole)

    later = feedkill.sweep(out="later", start="whole:2", time=40, **QUIET)
    longer = feedkill.sweep(out="longer", **(flags | {"time": 100}))
    np.testing.assert_array_equal(later.fields.u[0], longer.fields.u[2])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"size": "8000x8000x8000", "length": 96}, r"memory.*\d+x\d+x\d+ would fit"),
        ({"size": "64x1x32"}, "flat.*64x32"),
        ({"stencil": 9}, "7 points"),
        ({"length": 0.195, "dt": 1}, "dt"),
    ],
)
def test_what_cannot_run_is_refused_with_a_cure(flags, message):
    with pytest.raises(ValueError, match=message):
        feedkill.sweep(out="run", **(BOX | flags), **QUIET)
