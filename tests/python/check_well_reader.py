"""Reads exports with The Well's own reader. It needs PyTorch, so it runs only when it is named."""

import numpy as np
import pytest
from test_training import SHAPES, frames_of, sweep
from the_well.data import WellDataset, normalization


@pytest.mark.parametrize(("size", "boundary", "axes"), SHAPES)
def test_the_wells_own_reader(size, boundary, axes):
    run = sweep(size=size, boundary=boundary, set={"r": "0.1:1:0.1"}, distinct_starts=True)
    splits = run.to_well("well")
    for split, cells in splits.items():
        data = WellDataset(path="well", well_split_name=split, n_steps_input=2)
        assert len(data) == 3 * len(cells)
        assert data.metadata.field_names[0] == ["no", "c"]
        last = data[len(data) - 1]
        expected = np.stack([frames_of(run, it, cells, axes)[-1] for it in ("no", "c")], axis=-1)
        np.testing.assert_array_equal(last["input_fields"], expected[2:4])
        np.testing.assert_array_equal(last["output_fields"], expected[4:])
        np.testing.assert_allclose(last["constant_scalars"][:2], [0.5, run.cells["r"][cells[-1]]])
        assert last["boundary_conditions"].tolist() == [[2 * (boundary == "periodic")] * 2] * len(
            axes
        )
        assert last["space_grid"].shape == (*size[: len(axes)], len(axes))
        np.testing.assert_array_equal(
            data.to_xarray("numpy")["c"], frames_of(run, "c", cells, axes)
        )
    for kind in (normalization.ZScoreNormalization, normalization.RMSNormalization):
        data = WellDataset(
            path="well",
            well_split_name="train",
            full_trajectory_mode=True,
            use_normalization=True,
            normalization_type=kind,
        )
        parts = [
            it[part] for it in map(data.__getitem__, range(8)) for part in it if "put_f" in part
        ]
        assert np.mean(np.concatenate(parts)[..., 1] ** 2) == pytest.approx(1, rel=1e-4)
