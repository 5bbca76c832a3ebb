//! Where the registers of a Runge-Kutta step lie in a line of the compiled equations.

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
    /// The part of a line that is not ghost rows, in units of `width` numbers.
    #[inline(always)]
    pub fn interior(&self, width: usize) -> std::ops::Range<usize> {
        let place = self.channels * (self.lanes / width);
        self.ghost_places * place..(self.ghost_places + self.places) * place
    }

    /// Visits a `species` in pieces of `width` numbers. `visit` gets the indices of the pieces of K and
    /// of V in a line, and the index in an array that holds only this species.
    #[inline(always)]
    pub fn each_vector(&self, species: usize, width: usize, mut visit: impl FnMut([usize; 3])) {
        // Only the interpreter's vectors are wider than the processor's.
        let pieces = self.lanes / width;
        for piece in 0..pieces {
            let first = self.interior(width).start + species * pieces + piece;
            for place in 0..self.places {
                let k = first + place * self.channels * pieces;
                visit([k, k + self.species * pieces, piece + place * pieces]);
            }
        }
    }
}
