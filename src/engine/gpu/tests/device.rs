//! Tests that need an adapter.

use bytemuck::Zeroable;

use super::super::memory::combine;
use super::super::shader::PartProbe;
use super::*;
use crate::domain::{Boundary, Mesh, Stencil};
use crate::engine::tests::{grid, random_field};
use crate::engine::{Order, advance_alone};
use crate::gray_scott::pearson;

fn small_grid() -> Grid {
    grid(24, 20, Stencil::Five, Boundary::Periodic)
}

fn judge(gpu: &Gpu, grid: &Grid, name: &str) -> std::result::Result<bool, String> {
    let programs = Arc::new(Programs::new(gpu, &scheme(grid)));
    Trial::new(&programs, &[pearson(0.04, 0.06)], &[programs.kernel(name).unwrap()])
        .unwrap()
        .judge(name)
}

#[test]
fn deep_tiles_and_pipelines_give_the_bits_of_the_plain_kernel() {
    let Some(adapter) = adapter() else { return };
    let gpu = adapter.open().unwrap();
    let mut cases = vec![
        ("tile:20", grid(70, 90, Stencil::Nine, Boundary::Neumann)),
        ("relay:5x2", grid(256, 30, Stencil::Five, Boundary::Neumann)),
        ("relay:2x5x64", grid(301, 21, Stencil::Five, Boundary::Periodic)),
        ("tile:100", grid(1031, 1, Stencil::Five, Boundary::Periodic)),
        ("tile:10", grid(1, 1031, Stencil::Five, Boundary::Neumann)),
    ];
    if let Some([lanes, _]) = gpu.abilities().lanes {
        cases.extend([
            ("stream:5x4", grid(8 * lanes as usize, 70, Stencil::Five, Boundary::Periodic)),
            ("stream:5x4", grid(100, 41, Stencil::Nine, Boundary::Neumann)),
            ("stream:6x3", grid(4 * lanes as usize, 5, Stencil::Five, Boundary::Neumann)),
            ("stream:2x2", grid(8 * lanes as usize, 512, Stencil::Five, Boundary::Periodic)),
            // Teams that are only a part of a subgroup, as a driver with a range may make them.
            ("stream:2x5x4", grid(32, 30, Stencil::Nine, Boundary::Periodic)),
            ("stream:2x2x4", grid(45, 30, Stencil::Five, Boundary::Neumann)),
        ]);
    }
    for (name, grid) in cases {
        assert_eq!(judge(&gpu, &grid, name), Ok(true), "{name} on {grid:?}");
    }
}

#[test]
fn a_kernel_wider_than_the_subgroups_is_rejected_with_their_size() {
    let Some(adapter) = adapter() else { return };
    let gpu = adapter.open().unwrap();
    let Some([_, most @ ..=64]) = gpu.abilities().lanes else { return };
    let reason = judge(&gpu, &small_grid(), &format!("stream:2x2x{}", 2 * most)).unwrap_err();
    assert!(reason.contains("subgroups of"), "{reason}");
}

#[test]
fn dispatches_split_by_cells_and_bands_give_the_same_bits() {
    let Some(adapter) = adapter() else { return };
    let grid = grid(70, 150, Stencil::Five, Boundary::Periodic);
    let (start, parameters) = (random_field(grid.mesh, 1), pearson(0.03, 0.06));
    for mut kernels in one_of_each_family(&adapter, &scheme(&grid)) {
        let whole =
            advance_alone(&mut kernels.engine(1).unwrap(), &parameters, &start, 27).unwrap();
        kernels.tuning.ladder.lowest.rate = 1.0;
        let mut engine = kernels.engine(2).unwrap();
        let orders = [0, 1].map(|slot| {
            engine.load(slot, &parameters, &start, None).unwrap();
            Order { fetch_field: true, ..Order::advance(slot, 27) }
        });
        for reply in engine.run(&orders).unwrap() {
            assert!(reply.field.unwrap() == whole, "{}", kernels.kernels());
        }
    }
}

#[test]
fn more_fields_than_the_read_back_buffer_holds_come_in_batches() {
    let Some(adapter) = adapter() else { return };
    // A column's rows are padded 32 times over, so 30 of these cells overflow the buffer.
    let grid = grid(1, 8192, Stencil::Five, Boundary::Periodic);
    let kernels = unverified(&adapter.open().unwrap(), &scheme(&grid), Ladder::untimed(PLAIN, 1));
    let mut engine = kernels.engine(70).unwrap();
    let field = |slot: usize| random_field(grid.mesh, slot as u64);
    let orders: Vec<_> = (0..70)
        .map(|slot| {
            engine.load(slot, &pearson(0.03, 0.06), &field(slot), None).unwrap();
            Order { slot, fetch_field: slot != 3, ..Order::default() }
        })
        .collect();
    let fields = engine.run(&orders).unwrap().into_iter().map(|reply| reply.field);
    assert!(fields.eq((0..70).map(|slot| (slot != 3).then(|| field(slot)))));
}

#[test]
fn a_cell_that_is_uploaded_in_pieces_or_copied_to_every_slot_comes_back_whole() {
    let Some(adapter) = adapter() else { return };
    // The pieces are bands of a layer in the first, and groups of layers in the second.
    for mesh in [[1500, 1001, 1], [30, 300, 130]].map(Mesh::from) {
        let grid = Grid { mesh, ..small_grid() };
        let kernels =
            unverified(&adapter.open().unwrap(), &scheme(&grid), Ladder::untimed(PLAIN, 1));
        let (mut engine, field) = (kernels.engine(2).unwrap(), random_field(mesh, 1));
        engine.fill(&pearson(0.03, 0.06), &field).unwrap();
        let orders = [0, 1].map(|slot| Order { slot, fetch_field: true, ..Order::default() });
        assert!(engine.run(&orders).unwrap().into_iter().all(|it| it.field.unwrap() == field));
    }
}

#[test]
fn slots_and_kernels_fit_the_smallest_limits() {
    let Some(adapter) = adapter() else { return };
    let limits = wgpu::Limits { max_texture_dimension_2d: 100, ..wgpu::Limits::default() };
    let gpu = adapter.open_with(limits).unwrap();
    assert_eq!(judge(&gpu, &grid(99, 97, Stencil::Five, Boundary::Periodic), PLAIN), Ok(true));
    let plain = |grid: &Grid| unverified(&gpu, &scheme(grid), Ladder::untimed(PLAIN, 1));
    assert_eq!(plain(&small_grid()).engine(5000).unwrap().slots(), 256);

    let error = plain(&grid(101, 8, Stencil::Five, Boundary::Periodic)).engine(1).err().unwrap();
    assert!(error.to_string().contains("does not fit"), "{error}");
}

#[test]
fn an_allocation_that_fails_is_retried_smaller_and_leaves_the_device_usable() {
    let Some(adapter) = adapter() else { return };
    // The tallies of 20 cells fit in such a buffer, but their read-back does not.
    let gpu =
        adapter.open_with(wgpu::Limits { max_buffer_size: 425_000, ..Default::default() }).unwrap();
    let kernels = unverified(&gpu, &scheme(&small_grid()), Ladder::untimed(PLAIN, 1));
    let mut engine = kernels.engine(20).unwrap();
    assert_eq!(engine.slots(), 10);
    let start = random_field(small_grid().mesh, 0);
    assert!(advance_alone(&mut engine, &pearson(0.03, 0.06), &start, 0).unwrap() == start);
}

#[test]
fn a_lost_device_is_an_error() {
    let Some(adapter) = adapter() else { return };
    let gpu = adapter.open().unwrap();
    let mut engine =
        unverified(&gpu, &scheme(&small_grid()), Ladder::untimed(PLAIN, 1)).engine(1).unwrap();
    gpu.device.destroy();
    let start = random_field(small_grid().mesh, 0);
    let outcome = advance_alone(&mut engine, &pearson(0.03, 0.06), &start, 10);
    assert!(matches!(outcome, Err(Error::Gpu(_))));
}

#[test]
fn a_probe_that_did_not_run_is_an_error() {
    let mesh = small_grid().mesh;
    let done = PartProbe { points: mesh.points() as u32, token: 7, ..PartProbe::zeroed() };
    assert!(combine(&[done], mesh, 2, 7).is_ok());
    assert!(combine(&[done], mesh, 2, 8).is_err());
    assert!(combine(&[PartProbe::zeroed()], mesh, 2, 7).is_err());
}
