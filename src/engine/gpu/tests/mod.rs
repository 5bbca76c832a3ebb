mod device;
mod nvidia;
mod shapes;
mod tuning;

use super::kernels::PLAIN;
use super::model::ShaderModel;
use super::tuning::Rung;
use super::*;
use crate::domain::Grid;
use crate::engine::tests::scheme;

/// The best adapter. Without one the test fails, unless the GPU tests are switched off.
pub(crate) fn adapter() -> Option<Adapter> {
    if std::env::var_os("FEEDKILL_SKIP_GPU_TESTS").is_some() {
        return None;
    }
    let advice = "no GPU adapter: install mesa-vulkan-drivers, or set FEEDKILL_SKIP_GPU_TESTS=1";
    Some(Survey::take().adapters.into_iter().next().expect(advice))
}

fn shaders(grid: &Grid) -> ShaderModel {
    ShaderModel::new(&scheme(grid))
}

fn unverified(gpu: &Gpu, scheme: &Scheme, ladder: Ladder) -> GpuKernels {
    let programs = Arc::new(Programs::new(gpu, scheme));
    GpuKernels { programs, tuning: Tuning { ladder, rejected: Vec::new() } }
}

/// The plain kernel, and the first streaming one if any suits the mesh.
pub(crate) fn one_of_each_family(adapter: &Adapter, scheme: &Scheme) -> Vec<GpuKernels> {
    let gpu = adapter.open().unwrap();
    let mut names = vec![
        Kernel::candidates(&gpu.abilities(), &ShaderModel::new(scheme)).remove(0),
        PLAIN.into(),
    ];
    names.dedup();
    names.iter().map(|name| unverified(&gpu, scheme, Ladder::untimed(name, 2))).collect()
}

/// Kernels that change their family and their bands as the batch grows.
pub(crate) fn changing_with_the_batch(adapter: &Adapter, grid: &Grid) -> GpuKernels {
    let gpu = adapter.open().unwrap();
    let first = Kernel::candidates(&gpu.abilities(), &shaders(grid)).remove(0);
    let rung = |cells: usize, kernel: &str, bands| Rung {
        points: cells * grid.mesh.points(),
        kernel: kernel.into(),
        bands,
        rate: 1e8,
    };
    let higher = vec![rung(4, &first, 3), rung(16, &first, 1)];
    unverified(&gpu, &scheme(grid), Ladder { lowest: rung(1, PLAIN, 1), higher })
}
