"""Gray-Scott's own kernels against the oracle, which shares no code or language with them."""

import json
import os

import numpy as np
import oracle
import pytest
import xarray as xr

FEED, KILL, DU, DV, DT, DX = 0.04, 0.056, 2e-5, 1e-5, 1.0, 2.5 / 256
# Prime, so that a kernel which takes several steps at a time is left with a remainder.
STEPS = 137
GRAY_SCOTT = {
    "equations": {"u": "Du*lap(u) - u*v*v + F*(1 - u)", "v": "Dv*lap(v) + u*v*v - (F + k)*v"},
    "parameters": {"F": FEED, "k": KILL, "Du": DU, "Dv": DV},
}
WITH_GPU = pytest.mark.skipif(
    "FEEDKILL_SKIP_GPU_TESTS" in os.environ, reason="FEEDKILL_SKIP_GPU_TESTS is set"
)


@pytest.mark.parametrize("backend", ["cpu", pytest.param("gpu", marks=WITH_GPU)])
@pytest.mark.parametrize("boundary", ["periodic", "neumann"])
@pytest.mark.parametrize("stencil", oracle.LAPLACIANS)
@pytest.mark.parametrize(("nx", "ny"), [(256, 256), (67, 45), (3, 2), (101, 1)])
def test_engine_matches_numpy(command, tmp_path, nx, ny, stencil, boundary, backend):
    random = np.random.default_rng([nx, ny])
    start = np.stack([random.uniform(0.3, 0.9, (ny, nx)), random.uniform(0.1, 0.4, (ny, nx))])
    np.save("start.npy", start)
    command(
        *f"sweep --feed {FEED} --kill {KILL} --du {DU} --dv {DV} --dt {DT} --time {STEPS * DT}"
        f" --start start.npy --length {nx * DX} --stencil {stencil} --boundary {boundary}"
        f" --backend {backend} --no-early-stop --no-figures --out run".split()
    )

    assert json.loads((tmp_path / "run/run.json").read_text())["backend"] == backend
    found = xr.open_zarr("run/fields.zarr").isel(cell=0)
    scheme = {"dt": DT, "dx": DX, "stencil": stencil, "boundary": boundary}
    expected = oracle.stepped(GRAY_SCOTT, start, steps=STEPS, **scheme)
    assert expected[1].max() > 0.05, "a field that has died would match any stepper"
    np.testing.assert_allclose(np.stack([found.u, found.v]), expected, rtol=0, atol=1e-4)
