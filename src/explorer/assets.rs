//! The files that make up the page.

pub(super) const PAGE: &str = include_str!("page.html");
pub(super) const STYLE: &str = include_str!("style.css");

/// They run in this order, as one script.
pub(super) const SCRIPTS: &[&str] = &[
    include_str!("dom.js"),
    include_str!("order.js"),
    include_str!("run.js"),
    include_str!("format.js"),
    include_str!("palette.js"),
    include_str!("model.js"),
    include_str!("theory/eigenvalues.js"),
    include_str!("theory/linear-systems.js"),
    include_str!("theory/totals.js"),
    include_str!("theory/states.js"),
    include_str!("theory/dispersion.js"),
    include_str!("theory/analysis.js"),
    include_str!("live/random.js"),
    include_str!("live/grid.js"),
    include_str!("gray-scott/states.js"),
    include_str!("gray-scott/starts.js"),
    include_str!("gray-scott/profile.js"),
    include_str!("profile.js"),
    include_str!("live/nucleus.js"),
    include_str!("live/starts.js"),
    include_str!("admission.js"),
    include_str!("state.js"),
    include_str!("map/viewport.js"),
    include_str!("fragment.js"),
    include_str!("map/scatter.js"),
    include_str!("map/layout.js"),
    include_str!("map/thumbnails.js"),
    include_str!("map/colouring.js"),
    include_str!("controls.js"),
    include_str!("map/origins.js"),
    include_str!("map/tiles.js"),
    include_str!("map/curves.js"),
    include_str!("map/overlay.js"),
    include_str!("map/map.js"),
    include_str!("map/controls.js"),
    include_str!("command.js"),
    include_str!("theory/readout.js"),
    include_str!("map/cell-panel.js"),
    include_str!("map/gestures.js"),
    include_str!("live/simulation.js"),
    include_str!("live/inspection.js"),
    include_str!("live/walls.js"),
    include_str!("live/stepper.js"),
    include_str!("live/presets.js"),
    include_str!("live/live.js"),
    include_str!("live/brush.js"),
    include_str!("live/saving.js"),
    include_str!("live/sliders.js"),
    include_str!("live/controls.js"),
    include_str!("main.js"),
];

/// It lacks the rates, which are the model's.
pub(super) const STEP: &str = include_str!("../../shaders/step.frag.glsl");

/// Each is handed to the scripts under its name.
pub(super) const SHADERS: &[(&str, &str)] = &[
    ("cover", include_str!("../../shaders/cover.vert.glsl")),
    ("brush", include_str!("../../shaders/brush.frag.glsl")),
    ("display", include_str!("../../shaders/display.frag.glsl")),
];
