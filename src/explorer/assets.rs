//! The files that make up the page.

pub(super) const PAGE: &str = include_str!("page.html");
pub(super) const STYLE: &str = include_str!("style.css");

/// They run in this order, as one script.
pub(super) const SCRIPTS: &[&str] = &[include_str!("main.js")];

/// Each is handed to the scripts under its name.
pub(super) const SHADERS: &[(&str, &str)] = &[];
