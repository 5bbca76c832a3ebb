//! Assigns a row's labels from its features. This is the only place where that is done.

use crate::classify::{
    Caveat, Dynamics, FieldExtent, Label, Name, Pattern, Phase, Regime, letters, patterns,
};
use crate::measure::{Peaks, unit_of};
use crate::spec::{Flaw, Spec};
use crate::store::Row;

/// Returns whether spots are maxima or minima of the measured species.
pub(crate) fn peaks(spec: &Spec) -> Peaks {
    spec.profile.map_or(Peaks::High, |profile| profile.peaks())
}

/// Doubts the label of a uniform field whose mesh could not have held a pattern.
fn flattened<N: Name>(label: Label<N>) -> Label<N> {
    let doubt =
        "the mesh is too coarse to hold a pattern; use a larger --size or a smaller --length";
    Label { caveat: Some(Caveat::CoarseMesh), ..label.contested(doubt) }
}

impl Row {
    pub fn relabel(&mut self, spec: &Spec) {
        let (features, domain) = (&self.features, FieldExtent::of(&self.numerics.grid));
        self.regime = match spec.profile {
            None => Label::default(),
            Some(_) if spec.model.varies_in_space() && features.u_mean.is_some() => {
                Label::unclassified("the rates vary across the domain")
                    .with_dynamics(Dynamics::Unsettled)
            }
            Some(profile) => {
                letters::label(features, domain).given_v(self.levels[profile.activator].max)
            }
        };
        let is_coarse = self.attempts.flaw == Some(Flaw::CoarseMesh);
        if is_coarse && matches!(self.regime.name, Some(Regime::Red | Regime::Blue)) {
            self.regime = flattened(self.regime.clone());
        }
        self.family = self.regime.family(features);
        self.name_pattern(spec);
        if spec.is_spatial_map() && self.pattern.name.is_some() {
            self.pattern = Label::unclassified("the rates vary across the domain");
        }
        if spec.model.is_noisy() {
            self.pattern.reason =
                self.pattern.reason.take().map(|it| format!("under the noise: {it}"));
        }
        let pattern = self.pattern.clone();
        self.pattern = match self.attempts.flaw {
            Some(Flaw::CoarseMesh) if pattern.name == Some(Pattern::Uniform) => flattened(pattern),
            Some(Flaw::CoarseMesh) if pattern.caveat.is_none() => pattern.doubted(Caveat::CoarseMesh, "some species is too rough for the mesh; use a larger --size or a smaller --length"),
            Some(Flaw::Rounding) => pattern.abstain("rounding errors grew where the start lay at an unstable state; use --scheme adaptive".into()),
            Some(Flaw::Underflow) => pattern.abstain("a species came back from a size at which underflow decides; use a shorter --time".into()),
            Some(Flaw::Negative) => pattern.withdrawn(Caveat::UnreachableValue, "a concentration is far below zero, where only the error of the mesh can have carried it; use a larger --size or a smaller --length".into()),
            Some(Flaw::DiedOut) => Label { caveat: Some(Caveat::DiedOut), ..pattern.contested("a disturbance survived a trial in one dimension before it died in the full run; try a larger --size with a larger --length, and --boundary periodic if there are walls") },
            Some(Flaw::SearchDiverged) => pattern.with_doubt("a large disturbance blew up or was too sharp to follow; try an --init with --scheme euler"),
            Some(Flaw::Unsettled) if !matches!(pattern.dynamics, Some(Dynamics::Unsettled | Dynamics::Coarsening)) => pattern.with_doubt("it was still spreading, coarsening or growing; use a longer --time"),
            _ => pattern,
        };
        self.compare_with_refined();
    }

    /// Assigns the pattern label. If the row has a regime, the regime's verdict on the numerics is
    /// applied to the pattern too, because it is the more informative.
    pub(crate) fn name_pattern(&mut self, spec: &Spec) {
        let features = &self.features;
        let range = [features.u_min, features.u_max].map(Option::unwrap_or_default);
        let own_unit = unit_of(range, features.motion.excursion.unwrap_or_default());
        let unit = spec.profile.map_or(own_unit, |profile| profile.unit);
        let is_wanted = spec.protocol.is_none() && !spec.automatic.length
            || spec.swept_axis("length").is_some();
        let pattern = patterns::label(
            features,
            unit,
            FieldExtent { is_wanted, ..FieldExtent::of(&self.numerics.grid) },
        );
        self.pattern = pattern
            .given_run(features, self.t_end, spec.model.has_open_walls())
            .given_numerics_of(&self.regime, features);
    }

    /// Returns which values of the measured species form the pattern of a 3D field.
    pub fn phase(&self, peaks: Peaks) -> Option<Phase> {
        Phase::of(self.pattern.name?, &self.features, peaks)
    }
}
