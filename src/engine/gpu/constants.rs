//! Declarations of WGSL constants.

/// Writes one `const` line for each name and value. `suffix` gives the literal's type, as in `4u`.
pub(super) fn declare(constants: &[(&str, impl std::fmt::Display)], suffix: &str) -> String {
    constants.iter().map(|(name, value)| format!("const {name} = {value}{suffix};\n")).collect()
}
