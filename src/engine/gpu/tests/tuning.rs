//! Tests of the autotuner's search against a performance model of a GPU.

use super::super::tuning::{Stopwatch, TUNING_SECONDS, search};
use super::shapes::{NVIDIA, plain_grid};
use super::*;
use crate::domain::Mesh;
use crate::sweep::Workload;

const MESH: Mesh = Mesh::plane(256, 256);

/// A model in which each processor runs one workgroup at a time, and each dispatch has a fixed
/// cost.
struct SimulatedGpu {
    processors: u32,
    /// The updates a second of one processor, halos included.
    rate: f64,
    /// The most cells that its memory holds.
    cells: usize,
    spent: f64,
}

impl SimulatedGpu {
    fn new(processors: u32, rate: f64) -> Self {
        Self { processors, rate, cells: usize::MAX, spent: 0.0 }
    }

    fn workgroups(name: &str, bands: u32, cells: usize) -> u32 {
        let kernel = Kernel::named(&NVIDIA, &shaders(&plain_grid(MESH)), name).unwrap();
        let [least, most] = kernel.bands(MESH);
        kernel.strips() * bands.clamp(least, most) * cells as u32
    }

    fn true_rate(&self, name: &str, bands: u32, cells: usize) -> f64 {
        let kernel = Kernel::named(&NVIDIA, &shaders(&plain_grid(MESH)), name).unwrap();
        let points = match kernel {
            Kernel::Tile(_) | Kernel::March(_) | Kernel::Stage => 2 * 64 * 64,
            Kernel::Stream(_) => 256 * (256_u32.div_ceil(bands.max(1)) + 2 * kernel.depth()),
        };
        let waves = Self::workgroups(name, bands, cells).div_ceil(self.processors);
        // Reading and writing a point costs as much as eight steps.
        let seconds = 3e-6 + f64::from(waves * points * (kernel.depth() + 8)) / self.rate;
        (cells * MESH.points()) as f64 * f64::from(kernel.depth()) / seconds
    }

    fn tune(&mut self, has_plain_bits: fn(&str) -> bool) -> Ladder {
        let candidate = |name: String| Candidate {
            bands: Kernel::named(&NVIDIA, &shaders(&plain_grid(MESH)), &name).unwrap().bands(MESH),
            has_plain_bits: has_plain_bits(&name),
            name,
        };
        let candidates: Vec<_> = Kernel::candidates(&NVIDIA, &shaders(&plain_grid(MESH)))
            .into_iter()
            .map(candidate)
            .collect();
        search(&candidates, MESH.points(), self).unwrap().unwrap()
    }
}

impl Stopwatch for SimulatedGpu {
    fn rate(
        &mut self,
        kernel: &str,
        bands: u32,
        cells: usize,
        seconds: f64,
    ) -> Result<Option<f64>> {
        let rate = self.true_rate(kernel, bands, cells);
        self.spent += seconds.max((40 * cells * MESH.points()) as f64 / rate);
        Ok((cells <= self.cells).then_some(rate))
    }

    fn spent(&self) -> f64 {
        self.spent
    }
}

#[test]
fn one_cell_or_sixty_fill_a_large_card_at_near_its_best_rate() {
    let mut card = SimulatedGpu::new(132, 2e10);
    let ladder = card.tune(|_| true);
    assert!(card.spent <= TUNING_SECONDS);
    for cells in [1, 7, 60, 1000] {
        let Rung { kernel, bands, .. } = ladder.at(cells * MESH.points());
        assert!(
            SimulatedGpu::workgroups(&kernel, bands, cells) >= 60,
            "{cells}: {kernel} in {bands}"
        );
        let names = Kernel::candidates(&NVIDIA, &shaders(&plain_grid(MESH)));
        let rates =
            names.iter().flat_map(|name| (1..=256).map(|bands| card.true_rate(name, bands, cells)));
        assert!(card.true_rate(&kernel, bands, cells) > 0.8 * rates.fold(0.0, f64::max), "{cells}");
    }
}

#[test]
fn the_search_keeps_to_its_time_and_to_the_memory() {
    let mut slow = SimulatedGpu::new(2, 5e7);
    assert_eq!(slow.tune(|_| true).filling().points, MESH.points());
    assert!(slow.spent < 1.25 * TUNING_SECONDS, "{}", slow.spent);

    let ladder = SimulatedGpu { cells: 20, ..SimulatedGpu::new(132, 2e10) }.tune(|_| true);
    assert_eq!(ladder.rungs().last().unwrap().points, 16 * MESH.points());
}

#[test]
fn kernels_that_round_differently_are_never_mixed() {
    assert!(SimulatedGpu::new(132, 2e10).tune(|_| true).kernels().len() > 1);
    let alone = SimulatedGpu::new(132, 2e10).tune(|name| name.starts_with("tile")).kernels();
    assert!(alone.len() == 1 && !alone[0].starts_with("tile"), "{alone:?}");
}

#[test]
fn auto_weighs_a_card_against_the_cpu_for_the_size_of_the_job() {
    let (large, integrated) =
        (SimulatedGpu::new(132, 2e10).tune(|_| true), SimulatedGpu::new(2, 5e9).tune(|_| true));
    let job = |cells: usize, steps: f64| Workload {
        cells,
        points: MESH.points(),
        updates: (cells * MESH.points()) as f64 * steps,
    };
    let (one_core, sixteen_cores) = (4e9, 6e10);
    assert!(job(1000, 2e5).suits(&large, sixteen_cores));
    assert!(job(1, 2e5).suits(&large, one_core));
    assert!(!job(1, 1e4).suits(&large, one_core));
    assert!(!job(1000, 2e5).suits(&integrated, sixteen_cores));
    assert!(job(1000, 2e5).suits(&integrated, one_core));
}
