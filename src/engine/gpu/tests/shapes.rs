//! Tests of kernel selection and dispatch planning, for simulated adapters.

use std::mem::offset_of;

use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::super::abilities::Abilities;
use super::super::plan::{Plan, RoundLayout};
use super::super::shader::{Job, PartProbe};
use super::super::shapes::{Exchange, Tile};
use super::*;
use crate::domain::{Boundary, Integrator, Mesh, Stencil};
use crate::engine::Order;
use crate::engine::tests::grid;

const fn card(least: u32, most: u32, shared_bytes: u32) -> Abilities {
    Abilities { lanes: Some([least, most]), threads: 1024, shared_bytes }
}

pub(super) const NVIDIA: Abilities = card(32, 32, 49_152);
const APPLE: Abilities = card(4, 64, 32_768);
const RDNA: Abilities = card(32, 64, 65_536);
const INTEL: Abilities = card(8, 32, 65_536);

pub(super) fn plain_grid(mesh: Mesh) -> Grid {
    grid(mesh.nx, mesh.ny, Stencil::Five, Boundary::Periodic)
}

fn kernels(abilities: &Abilities, grid: &Grid) -> Vec<Kernel> {
    let names = Kernel::candidates(abilities, &shaders(grid));
    names.iter().map(|name| Kernel::named(abilities, &shaders(grid), name).unwrap()).collect()
}

#[test]
fn every_vendor_is_offered_a_streaming_kernel_for_each_plausible_width() {
    let without_subgroups = Abilities { lanes: None, ..NVIDIA };
    for (abilities, expected) in [
        (NVIDIA, &[32][..]),
        (APPLE, &[32, 64, 16, 8]),
        (RDNA, &[32, 64]),
        (INTEL, &[32, 16, 8]),
        (without_subgroups, &[]),
    ] {
        let widths = |exchange| {
            let lanes = |kernel| match kernel {
                Kernel::Stream(stream) if stream.exchange == exchange => Some(stream.lanes),
                _ => None,
            };
            let all = kernels(&abilities, &plain_grid(Mesh::square(256)));
            let mut widths: Vec<_> = all.into_iter().filter_map(lanes).collect();
            widths.dedup();
            widths
        };
        assert_eq!(widths(Exchange::Shuffle), expected);
        assert_eq!(widths(Exchange::Relay), [32, 64]);
    }
}

#[test]
fn tiles_waste_little_on_a_line() {
    for len in [100, 509, 512, 1000, 4099, 16_384] {
        for mesh in [Mesh::plane(len, 1), Mesh::plane(1, len)] {
            let kernel = Kernel::named(&NVIDIA, &shaders(&plain_grid(mesh)), PLAIN).unwrap();
            let Kernel::Tile(Tile([x, y])) = kernel else { panic!("{kernel:?}") };
            let tiles = kernel.strips() * kernel.bands(mesh)[0];
            let stepped = tiles * x.threads * x.patch * y.threads * y.patch;
            assert!(f64::from(stepped) < 1.3 * len as f64, "{stepped} points for {mesh}");
        }
    }
}

#[test]
fn every_shader_translates_for_metal_and_direct3d() {
    for (grid, incremental) in [
        (grid(256, 256, Stencil::Five, Boundary::Periodic), false),
        (grid(200, 77, Stencil::Nine, Boundary::Neumann), true),
        (grid(512, 1, Stencil::Five, Boundary::Neumann), false),
        (Grid { mesh: [64; 3].into(), ..grid(64, 64, Stencil::Seven, Boundary::Neumann) }, true),
    ] {
        let steps =
            kernels(&APPLE, &grid).into_iter().map(|kernel| Shader::Step { kernel, incremental });
        let adaptive = Scheme { integrator: Integrator::Adaptive, ..shaders(&grid).scheme };
        let stages = [Shader::Begin, Shader::STAGE, Shader::Finish, Shader::Show];
        let stages = stages.map(|shader| (shader, ShaderModel::new(&adaptive)));
        let others = steps.chain([Shader::Sample, Shader::Probe]).map(|it| (it, shaders(&grid)));
        for (shader, model) in others.chain(stages) {
            let module = naga::front::wgsl::parse_str(&shader.source(&model)).unwrap();
            let info = Validator::new(ValidationFlags::all(), Capabilities::all())
                .validate(&module)
                .unwrap();

            let options = msl::Options { lang_version: (2, 3), ..Default::default() };
            let (text, metal) =
                msl::write_string(&module, &info, &options, &Default::default()).unwrap();
            assert!(metal.entry_point_names.iter().all(|name| name.is_ok()), "{shader:?}");
            assert!(text.contains("kernel void"), "{shader:?}");

            let options =
                hlsl::Options { shader_model: hlsl::ShaderModel::V6_0, ..Default::default() };
            let mut text = String::new();
            let direct3d = hlsl::Writer::new(&mut text, &options, &Default::default())
                .write(&module, &info, None)
                .unwrap();
            assert!(direct3d.entry_point_names.iter().all(|name| name.is_ok()), "{shader:?}");
            assert!(text.contains("[numthreads("), "{shader:?}");
        }
    }
}

#[test]
fn host_and_shader_structs_have_the_same_layout() {
    let source = Shader::Probe.source(&shaders(&grid(24, 20, Stencil::Five, Boundary::Periodic)));
    let module = naga::front::wgsl::parse_str(&source).unwrap();
    macro_rules! compare {
        ($name:ident: $($field:ident),*) => {
            let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(stringify!($name)));
            let naga::TypeInner::Struct { members, span } = &found.unwrap().1.inner else { panic!() };
            let shader: Vec<_> = members.iter().map(|m| (m.name.as_deref().unwrap(), m.offset as usize)).collect();
            assert_eq!(shader, [$((stringify!($field), offset_of!($name, $field))),*]);
            assert_eq!(*span as usize, size_of::<$name>());
        };
    }
    compare!(Job: layer, steps, sample, token, band, first_group, one, numbers);
    compare!(PartProbe: low, high, change, non_finite, points, token);
}

fn streaming(mesh: Mesh, most_updates: u64) -> RoundLayout {
    let named = |name| Kernel::named(&NVIDIA, &shaders(&plain_grid(mesh)), name).unwrap();
    RoundLayout { mesh, kernel: named("stream:5x4"), bands: 1, plain: named(PLAIN), most_updates }
}

#[test]
fn the_steps_between_samples_are_streamed() {
    let method = streaming(Mesh::square(256), u64::MAX);
    let sampled = Order { legs: 50, first_sample: Some(0), ..Order::advance(0, 20) };
    let plan = Plan::new(&[sampled, Order::advance(1, 1000)], &method, &[false; 2], 1);
    let stream = Shader::Step { kernel: method.kernel, incremental: false };
    let shaders = plan.dispatches.iter().map(|dispatch| (dispatch.shader, dispatch.groups[2]));
    assert!(shaders.eq([(stream, 2), (Shader::Sample, 1)].repeat(50)));
}

#[test]
fn no_submission_outlasts_its_budget_with_many_cells_or_one_huge_one() {
    for (side, cells) in [(256, 500), (4096, 1)] {
        let (mesh, budget) = (Mesh::square(side), 50_000_000);
        let orders: Vec<_> = (0..cells).map(|slot| Order::advance(slot, 40)).collect();
        let plan = Plan::new(&orders, &streaming(mesh, budget), &vec![false; cells], 1);
        let updates: Vec<u64> = (plan.submissions(budget))
            .map(|dispatches| dispatches.iter().map(|dispatch| dispatch.updates).sum())
            .collect();
        assert!(updates.iter().all(|&updates| updates <= budget), "{updates:?}");
        assert_eq!(updates.iter().sum::<u64>(), (40 * cells * mesh.points()) as u64);
    }
}
