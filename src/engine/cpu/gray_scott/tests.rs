use super::*;
use crate::domain::Boundary;
use crate::engine::tests::{grid, random_field};
use crate::gray_scott::pearson;

/// The field after each shape of wavefront has taken 8 steps, with no boundary in y.
fn fields<S: Simd>(simd: S, grid: &Grid) -> Vec<Vec<f64>> {
    let (start, nx) = (random_field(grid.mesh, 7), grid.mesh.nx);
    let mut kernel =
        HandWritten::<S, f32>::new(simd, grid, &crate::engine::tests::scheme(grid).form.unwrap());
    kernel.load(&pearson(0.03, 0.06));
    let field = |shape: Blocking| {
        let mut rows = vec![kernel.blank(); grid.mesh.ny];
        for (y, row) in rows.iter_mut().enumerate() {
            kernel.pack(&start, y, row);
        }
        for _ in 0..8 / shape.depth {
            kernel.sweep(&mut rows, shape, 0, &[], 0);
            rows.truncate(rows.len() - 2 * shape.depth);
        }
        let mut u = vec![0.0; rows.len() * nx];
        rows.iter().zip(u.chunks_mut(nx)).for_each(|(row, u)| kernel.unpack(row, 0, u));
        u
    };
    let blocks = kernel.blocks().iter();
    blocks.flat_map(|&block| [1, 2, 8].map(|depth| field(Blocking { block, depth }))).collect()
}

#[test]
fn every_shape_of_wavefront_gives_the_same_bits() {
    struct Check(Grid);
    impl pulp::WithSimd for Check {
        type Output = ();
        fn with_simd<S: Simd>(self, simd: S) {
            let fields = fields(simd, &self.0);
            assert!(fields.iter().all(|field| *field == fields[0]), "{:?}", self.0);
        }
    }
    for (nx, stencil) in [(256, Stencil::Five), (147, Stencil::Five), (147, Stencil::Nine)] {
        pulp::Arch::new().dispatch(Check(grid(nx, 23, stencil, Boundary::Neumann)));
    }
}
