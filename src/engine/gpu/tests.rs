use std::mem::offset_of;

use bytemuck::Zeroable;
use wgpu::naga;

use super::programs::{Program, Summary};
use super::*;
use crate::engine::tests::{grid, random_field};
use crate::model::{Boundary, Stencil};

/// The best adapter. Without one the test fails, unless the GPU tests are switched off.
pub(crate) fn adapter() -> Option<Adapter> {
    if std::env::var_os("FEEDKILL_SKIP_GPU_TESTS").is_some() {
        return None;
    }
    let advice = "no GPU adapter: install mesa-vulkan-drivers, or set FEEDKILL_SKIP_GPU_TESTS=1";
    Some(Adapter::all().into_iter().next().expect(advice))
}

fn small_grid() -> Grid {
    grid(24, 20, Stencil::Five, Boundary::Periodic)
}

#[test]
fn host_and_shader_structs_have_the_same_layout() {
    let Some(adapter) = adapter() else { return };
    let kernels = GpuKernels::proven(&adapter.open().unwrap(), &small_grid(), 1.0).unwrap();
    let module = naga::front::wgsl::parse_str(&kernels.0.source(Program::Probe)).unwrap();
    macro_rules! compare {
        ($name:ident: $($field:ident),*) => {
            let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(stringify!($name)));
            let naga::TypeInner::Struct { members, span } = &found.unwrap().1.inner else { panic!() };
            let shader: Vec<_> = members.iter().map(|m| (m.name.as_deref().unwrap(), m.offset as usize)).collect();
            assert_eq!(shader, [$((stringify!($field), offset_of!($name, $field))),*]);
            assert_eq!(*span as usize, size_of::<$name>());
        };
    }
    compare!(Job: layer, steps, sample, token);
    compare!(Summary: low, high, change, non_finite, points, token);
    compare!(Coefficients: u_spread, v_spread, u_keep, v_keep, u_source, v_source, dt, incremental);
}

#[test]
fn slots_and_kernels_fit_the_smallest_limits() {
    let Some(adapter) = adapter() else { return };
    let limits = wgpu::Limits { max_texture_dimension_2d: 64, ..wgpu::Limits::default() };
    let gpu = adapter.open_with(limits).unwrap();
    let kernels = Kernels::named(&gpu, small_grid().mesh, "tile").unwrap();
    assert_eq!(kernels.tile.halo, 4);
    let kernels = GpuKernels::new(&gpu, &small_grid(), kernels);
    kernels.trial(1.0).unwrap();
    assert_eq!(kernels.engine(5000).unwrap().slots(), 256);

    let too_wide = grid(65, 8, Stencil::Five, Boundary::Periodic);
    let error = GpuKernels::proven(&gpu, &too_wide, 1.0).err().unwrap();
    assert!(error.to_string().contains("does not fit"), "{error}");
}

#[test]
fn a_lost_device_is_an_error() {
    let Some(adapter) = adapter() else { return };
    let gpu = adapter.open().unwrap();
    let mut engine = GpuKernels::proven(&gpu, &small_grid(), 1.0).unwrap().engine(1).unwrap();
    gpu.device.destroy();
    let start = random_field(small_grid().mesh, 0);
    let outcome = advance_alone(&mut engine, &Parameters::pearson(0.03, 0.06), &start, 10);
    assert!(matches!(outcome, Err(Error::Gpu(_))));
}

#[test]
fn a_probe_that_did_not_run_is_an_error() {
    let mesh = small_grid().mesh;
    let done = Summary { points: mesh.points() as u32, token: 7, ..Summary::zeroed() };
    assert!(memory::combine(&[done], mesh, 7).is_ok());
    assert!(memory::combine(&[done], mesh, 8).is_err());
    assert!(memory::combine(&[Summary::zeroed()], mesh, 7).is_err());
}
