//! The features, named as their columns. `docs/features.md` defines each and gives its unit.

use serde::Serialize;

/// Declares a struct of features, and a constant `FIELDS` that lists them as the columns of a
/// table.
macro_rules! features {
    ($(#[$about:meta])* pub(crate) struct $name:ident { $(pub $field:ident: Option<f64>,)* }) => {
        $(#[$about])*
        pub(crate) struct $name {
            $(pub $field: Option<f64>,)*
        }

        impl $name {
            pub const FIELDS: &[Access<Self>] =
                &[$((stringify!($field), |it| &it.$field, |it| &mut it.$field)),*];
        }
    };
}

/// A feature's name, and how to read and write it.
type Access<T> = (&'static str, fn(&T) -> &Option<f64>, fn(&mut T) -> &mut Option<f64>);

features! {
    /// Statistics of one species over the domain.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub(crate) struct Level {
        pub mean: Option<f64>,
        pub std: Option<f64>,
        pub min: Option<f64>,
        pub max: Option<f64>,
    }
}

features! {
    /// The quantities that should not change when the mesh and the time step are refined.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub(crate) struct ConvergenceMetrics {
        pub wavelength: Option<f64>,
        pub amplitude: Option<f64>,
        pub mean: Option<f64>,
    }
}

/// Everything that is measured on a cell. A feature that cannot be measured is `None`. The letter u
/// stands for the measured species, whatever its name in the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Features {
    pub u_mean: Option<f64>,
    pub u_std: Option<f64>,
    pub u_min: Option<f64>,
    pub u_max: Option<f64>,
    #[serde(flatten)]
    pub shape: Shape,
    #[serde(flatten)]
    pub motion: Motion,
}

impl From<Level> for Features {
    fn from(Level { mean, std, min, max }: Level) -> Self {
        Self { u_mean: mean, u_std: std, u_min: min, u_max: max, ..Self::default() }
    }
}

impl Features {
    /// Converts features that were measured on `(u - low) / span` back to the units of u.
    pub fn restore_values(&mut self, low: f64, span: f64) {
        let levels =
            [&mut self.u_mean, &mut self.u_min, &mut self.u_max, &mut self.motion.u_time_mean];
        levels.into_iter().flatten().for_each(|level| *level = low + span * *level);
        let sizes = [&mut self.u_std, &mut self.motion.activity];
        sizes.into_iter().flatten().for_each(|size| *size *= span);
    }
}

features! {
    /// The features of the final frame, which are all `None` if it is flat. A threshold divides the
    /// frame into two phases: "blue" is the phase of the peaks, and "red" is the background.
    #[derive(Clone, Debug, Default, PartialEq, Serialize)]
    pub(crate) struct Shape {
        pub wavelength: Option<f64>,
        pub sharpness: Option<f64>,
        pub mesh_noise: Option<f64>,
        pub edge_width: Option<f64>,
        pub domain_edges: Option<f64>,
        pub edge_points: Option<f64>,
        pub detail_points: Option<f64>,
        pub blue_fraction: Option<f64>,
        pub blue_level: Option<f64>,
        pub red_level: Option<f64>,
        pub flat_share: Option<f64>,
        pub blue_components: Option<f64>,
        pub red_components: Option<f64>,
        pub blue_euler: Option<f64>,
        pub red_euler: Option<f64>,
        pub blue_largest: Option<f64>,
        pub red_largest: Option<f64>,
        pub blue_width: Option<f64>,
        pub red_width: Option<f64>,
        pub spot_share: Option<f64>,
        pub hole_share: Option<f64>,
        pub elongation: Option<f64>,
        pub tips: Option<f64>,
        pub junctions: Option<f64>,
        pub tip_rate: Option<f64>,
        pub junction_rate: Option<f64>,
        pub euler_rate: Option<f64>,
        pub hex_order: Option<f64>,
        pub stripe_order: Option<f64>,
        pub outline: Option<f64>,
        pub plateau: Option<f64>,
        pub vacancy: Option<f64>,
        pub minkowski_volume: Option<f64>,
        pub minkowski_surface: Option<f64>,
        pub minkowski_curvature: Option<f64>,
        pub minkowski_euler: Option<f64>,
        pub anisotropy: Option<f64>,
    }
}

impl Shape {
    /// The features that only a three-dimensional field has.
    pub const OF_SOLIDS: [&str; 5] = [
        "minkowski_volume",
        "minkowski_surface",
        "minkowski_curvature",
        "minkowski_euler",
        "anisotropy",
    ];

    pub fn is_solid(&self) -> bool {
        self.minkowski_volume.is_some()
    }

    /// Whether the pattern is one-dimensional, in which case its phases have no perimeter and so no
    /// width. This is also true if no shape was measured.
    pub fn is_line(&self) -> bool {
        self.blue_width.is_none()
    }
}

features! {
    /// The features of the time series that leads up to the final frame.
    #[derive(Clone, Debug, Default, PartialEq, Serialize)]
    pub(crate) struct Motion {
        pub observed_time: Option<f64>,
        pub activity: Option<f64>,
        pub retracing: Option<f64>,
        pub u_time_mean: Option<f64>,
        pub fluctuation: Option<f64>,
        pub active_share: Option<f64>,
        pub bare_share: Option<f64>,
        pub persistence: Option<f64>,
        pub turnover: Option<f64>,
        pub spread_rate: Option<f64>,
        pub period: Option<f64>,
        pub periodicity: Option<f64>,
        pub recurrence: Option<f64>,
        pub travel: Option<f64>,
        pub rigidity: Option<f64>,
        pub drift_speed: Option<f64>,
        pub samples: Option<f64>,
        pub excursion: Option<f64>,
        pub excursion_low: Option<f64>,
        pub synchrony: Option<f64>,
        pub swing_growth: Option<f64>,
        pub standing_share: Option<f64>,
        pub wave_speed: Option<f64>,
        pub spiral_tips: Option<f64>,
    }
}

/// A value as a feature, which is `None` if the value is infinite or NaN.
pub(super) fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
