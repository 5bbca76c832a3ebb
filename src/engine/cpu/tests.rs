use super::race::Shape;
use super::*;
use crate::engine::tests::{grid, random_field};
use crate::model::{Boundary, Stencil};

/// The field after each shape of wavefront has taken 8 steps, with no boundary in y.
fn fields<S: Simd>(simd: S, grid: &Grid) -> Vec<Vec<f32>> {
    let (layout, start) = (row::Layout::new(grid, S::F32_LANES), random_field(grid.mesh, 7));
    let coefficients = Coefficients::new(grid, &Parameters::pearson(0.03, 0.06));
    let (kernel, nx) = (Kernel::new(simd, grid, &layout, coefficients), grid.mesh.nx);
    let field = |shape: Shape| {
        let mut rows = vec![layout.blank(simd); grid.mesh.ny];
        for (y, row) in rows.iter_mut().enumerate() {
            layout.pack(&start.u[y * nx..], &start.v[y * nx..], row);
        }
        for _ in 0..8 / shape.depth {
            kernel.sweep(&mut rows, shape);
            rows.truncate(rows.len() - 2 * shape.depth);
        }
        let mut u = vec![0.0; rows.len() * nx];
        rows.iter()
            .zip(u.chunks_mut(nx))
            .for_each(|(row, u)| layout.unpack(row, |pair| &pair.u, u));
        u
    };
    let blocks = Kernel::<S>::blocks(grid.stencil).iter();
    blocks.flat_map(|&block| [1, 2, 8].map(|depth| field(Shape { block, depth }))).collect()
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
