//! Explicit Runge-Kutta methods for dy/dt = F(y), in the two-register form of Williamson
//! (J. Comput. Phys. 35, 48, 1980). A step of length h from y0 begins with K = y0 and V = 0, and
//! each stage j computes
//!
//! ```text
//! V <- A_j V + F(K)
//! K <- K + B_j h V
//! ```
//!
//! The new field is `y1 = y0 + weight (K - y0)`. V sums the right sides of many stages, so
//! float32 keeps changes that a step of forward Euler would round away.

use nalgebra::Complex;

/// The coefficients A and B of the five-stage, fourth-order method of Carpenter and Kennedy (NASA
/// TM-109112, 1994).
const CARPENTER_KENNEDY: [[f64; 2]; 5] = [
    [0.0, 1432997174477.0 / 9575080441755.0],
    [-567301805773.0 / 1357537059087.0, 5161836677717.0 / 13612068292357.0],
    [-2404267990393.0 / 2016746695238.0, 1720146321549.0 / 2090206949498.0],
    [-3550918686646.0 / 2091501179385.0, 3134564353537.0 / 4481467310338.0],
    [-1275806237668.0 / 842570457699.0, 2277821191437.0 / 14882151754819.0],
];

/// The two kinds of method between which the adaptive scheme chooses at each step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    /// Second order, and stable far along the negative real axis. It suits diffusion and stiff
    /// reactions.
    Stabilised,
    /// Fourth order, and stable along the imaginary axis. It suits oscillation and advection.
    Classical,
}

impl Family {
    pub const BOTH: [Self; 2] = [Self::Stabilised, Self::Classical];

    /// The cheapest method that is stable for real eigenvalues z / h down to `z = -stiffness`.
    pub fn method(self, stiffness: f64) -> Method {
        match self {
            Self::Stabilised => {
                Method::Legendre(((2.25 + 2.0 * stiffness).sqrt() - 0.5).ceil().max(3.0) as u32)
            }
            Self::Classical => Method::CarpenterKennedy,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Method {
    /// The Runge-Kutta-Legendre method of s stages. It has the stability polynomial of Meyer, Balsara
    /// and Aslam (J. Comput. Phys. 257, 594, 2014),
    ///
    /// ```text
    /// R(z) = 1 - b + b P_s(1 + w z),   w = 4 / (s^2 + s - 2),   b = (s^2 + s - 2) / (2 s (s + 1))
    /// ```
    ///
    /// Its stages are the recurrence `j P_j = (2 j - 1) x P_{j-1} - (j - 1) P_{j-2}` itself. Up to
    /// second order, the conditions for linear equations are also those for nonlinear ones.
    Legendre(u32),
    CarpenterKennedy,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stage {
    /// A.
    pub keep: f64,
    /// B h.
    pub gain: f64,
    /// The time at which F is evaluated.
    pub time: f64,
}

/// All the numbers that an engine needs to take one step.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub stages: Vec<Stage>,
    pub weight: f64,
    /// The factors of V and of K - y0 whose sum is `Q = h^2 y'' / 2 + O(h^3)`. Q is the error of an
    /// embedded first-order method, and gives the field within the step as
    /// `y(t0 + x h) = (1 - x) y0 + x y1 - x (1 - x) Q`.
    pub curvature: [f64; 2],
    pub end_time: f64,
}

impl Step {
    /// `count` steps of forward Euler, after `first` steps since t = 0.
    pub fn euler(first: u64, count: u64, dt: f64) -> Self {
        let stage = |number: u64| Stage { keep: 0.0, gain: dt, time: number as f64 * dt };
        let stages = (first..first + count).map(stage).collect();
        Self { stages, weight: 1.0, curvature: [0.0; 2], end_time: (first + count) as f64 * dt }
    }
}

impl Method {
    pub fn stage_count(self) -> u32 {
        match self {
            Self::Legendre(count) => count,
            Self::CarpenterKennedy => CARPENTER_KENNEDY.len() as u32,
        }
    }

    /// The method is stable for real z = h lambda from minus this to 0.
    pub fn real_limit(self) -> f64 {
        match self {
            Self::Legendre(s) => f64::from(s * s + s - 2) / 2.0,
            // The limit is 4.65, where the shortest waves would no longer be damped.
            Self::CarpenterKennedy => 4.3,
        }
    }

    /// The coefficients A and B h of each stage.
    fn coefficients(self, h: f64) -> impl Iterator<Item = [f64; 2]> {
        (0..self.stage_count()).map(move |index| match self {
            Self::Legendre(_) => {
                let (j, w) = (f64::from(index + 1), 2.0 / self.real_limit());
                [(2.0 * j - 3.0).max(0.0) / (2.0 * j - 1.0), (2.0 * j - 1.0) / j * w * h]
            }
            Self::CarpenterKennedy => {
                let [a, b] = CARPENTER_KENNEDY[index as usize];
                [a, b * h]
            }
        })
    }

    fn weight(self) -> f64 {
        if let Self::Legendre(s) = self { self.real_limit() / f64::from(s * s + s) } else { 1.0 }
    }

    /// A step of length `h` from the time `start`. The stages' times are those that the method itself
    /// gives for dt/dt = 1.
    pub fn step(self, start: f64, h: f64) -> Step {
        let (mut velocity, mut elapsed) = (0.0, 0.0);
        let stage = |[keep, gain]: [f64; 2]| {
            let time = start + elapsed;
            velocity = keep * velocity + 1.0;
            elapsed += gain * velocity;
            Stage { keep, gain, time }
        };
        let stages = self.coefficients(h).map(stage).collect();
        Step { stages, weight: self.weight(), curvature: self.curvature(h), end_time: start + h }
    }

    /// For dy/dt = z y with h = 1, the registers end as `V = v1 z + v2 z^2 + ...` and
    /// `K - y0 = k1 z + k2 z^2 + ...`. This solves for the combination that equals z^2 / 2.
    fn curvature(self, h: f64) -> [f64; 2] {
        let [mut v1, mut v2, mut k1, mut k2] = [0.0; 4];
        for [keep, gain] in self.coefficients(1.0) {
            (v1, v2) = (keep * v1 + 1.0, keep * v2 + k1);
            (k1, k2) = (k1 + gain * v1, k2 + gain * v2);
        }
        [-k1 * h, v1].map(|factor| factor / (2.0 * (v1 * k2 - v2 * k1)))
    }

    /// The factor R(z) by which a step multiplies a solution of dy/dt = lambda y, where z = h lambda.
    pub fn amplification(self, z: Complex<f64>) -> Complex<f64> {
        let (mut v, mut k) = (Complex::from(0.0), Complex::from(1.0));
        for [keep, gain] in self.coefficients(1.0) {
            v = v * keep + z * k;
            k += v * gain;
        }
        (k - 1.0) * self.weight() + 1.0
    }
}
