//! The files that make up the page.

pub(super) const PAGE: &str = include_str!("page.html");
pub(super) const STYLE: &str = include_str!("style.css");

/// They run in this order, as one script.
pub(super) const SCRIPTS: &[&str] = &[
    include_str!("dom.js"),
    include_str!("run.js"),
    include_str!("order.js"),
    include_str!("format.js"),
    include_str!("palette.js"),
    include_str!("stability.js"),
    include_str!("starts.js"),
    include_str!("protocol.js"),
    include_str!("state.js"),
    include_str!("fragment.js"),
    include_str!("layout.js"),
    include_str!("viewport.js"),
    include_str!("thumbnails.js"),
    include_str!("colouring.js"),
    include_str!("controls.js"),
    include_str!("map-tiles.js"),
    include_str!("map-overlay.js"),
    include_str!("map.js"),
    include_str!("map-gestures.js"),
    include_str!("map-controls.js"),
    include_str!("command.js"),
    include_str!("readout.js"),
    include_str!("cell-panel.js"),
    include_str!("simulation.js"),
    include_str!("inspection.js"),
    include_str!("stepper.js"),
    include_str!("live.js"),
    include_str!("brush.js"),
    include_str!("saving.js"),
    include_str!("presets.js"),
    include_str!("live-controls.js"),
    include_str!("main.js"),
];

/// Each is handed to the scripts under its name.
pub(super) const SHADERS: &[(&str, &str)] = &[
    ("cover", include_str!("../../shaders/cover.vert.glsl")),
    ("step", include_str!("../../shaders/step.frag.glsl")),
    ("brush", include_str!("../../shaders/brush.frag.glsl")),
    ("display", include_str!("../../shaders/display.frag.glsl")),
];
