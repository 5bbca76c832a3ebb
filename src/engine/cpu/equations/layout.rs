//! Where the registers of a Runge-Kutta step lie in a line of the compiled equations.

use crate::engine::cpu::vector::{Block, Real};

/// At each place a line has the vectors of K for every species, then those of V, and then the
/// auxiliary fields and the random numbers. All lengths are in numbers.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub species: usize,
    pub channels: usize,
    pub lanes: usize,
    /// The places of a line, and those of the ghost rows before them.
    pub places: usize,
    pub ghost_places: usize,
}

impl Layout {
    fn interior_range(&self) -> std::ops::Range<usize> {
        let place = self.channels * self.lanes;
        self.ghost_places * place..(self.ghost_places + self.places) * place
    }

    pub(in crate::engine::cpu) fn interior<'a, T: Real>(&self, line: &'a [Block]) -> &'a [T] {
        &bytemuck::cast_slice(line)[self.interior_range()]
    }

    pub(in crate::engine::cpu) fn interior_mut<'a, T: Real>(
        &self,
        line: &'a mut [Block],
    ) -> &'a mut [T] {
        &mut bytemuck::cast_slice_mut(line)[self.interior_range()]
    }

    /// Visits a `species` in pieces of `width` numbers. `visit` gets the offsets of K and of V in
    /// the interior of a line, and the offset in an array that holds one whole species after another.
    #[inline(always)]
    pub fn each_vector(&self, species: usize, width: usize, mut visit: impl FnMut([usize; 3])) {
        let Self { channels, lanes, .. } = *self;
        // Only the interpreter's vectors are wider than the processor's.
        for piece in 0..lanes / width {
            let (first, own) =
                (species * lanes + piece * width, species * self.places * lanes + piece * width);
            for place in 0..self.places {
                let k = place * channels * lanes + first;
                visit([k, k + self.species * lanes, own + place * lanes]);
            }
        }
    }
}
