//! How parameters are named in a figure: as the user asks, or else with Greek names set as Greek letters.

/// The names of the Greek letters in the order of Unicode, in which a final sigma follows rho.
const GREEK: [&str; 25] = [
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa",
    "lambda", "mu", "nu", "xi", "omicron", "pi", "rho", "", "sigma", "tau", "upsilon", "phi",
    "chi", "psi", "omega",
];

#[derive(Clone, Default)]
pub(crate) struct Naming {
    /// The labels of the horizontal and of the vertical axis.
    pub axes: [Option<String>; 2],
    /// Names, each with the text that stands for it.
    pub labels: Vec<(String, String)>,
}

/// A name such as `alpha`, `Gamma` or `beta_1` with its Greek letter, and its digits as subscripts.
fn in_greek(name: &str) -> Option<String> {
    let (stem, rest) =
        name.split_at(name.find(|it: char| !it.is_ascii_alphabetic()).unwrap_or(name.len()));
    let (first, tail) = stem.split_at_checked(1)?;
    let spelt = first.to_lowercase() + tail;
    let index = GREEK.iter().position(|it| *it == spelt || *it == "epsilon" && spelt == "eps")?;
    let letter = char::from_u32(index as u32 + if spelt == stem { 'α' } else { 'Α' } as u32)?;
    let digits = rest
        .trim_start_matches('_')
        .chars()
        .map(|it| char::from_u32('₀' as u32 + it.to_digit(10)?));
    let is_name = rest.chars().all(|it| it.is_alphanumeric() || it == '_');
    is_name.then(|| {
        format!("{letter}{}", digits.collect::<Option<String>>().unwrap_or_else(|| rest.into()))
    })
}

impl Naming {
    fn given(&self, name: &str) -> Option<String> {
        self.labels.iter().rfind(|it| it.0 == name).map(|it| it.1.clone())
    }

    /// The label of an axis or a colour bar, which is a name or ends in one, as "feed rate F" does.
    pub fn of_scale(&self, label: &str) -> String {
        let name = label.rsplit(' ').next().unwrap_or(label);
        let is_described = label.contains(" of ");
        self.given(label)
            .or_else(|| self.given(name).filter(|_| !is_described))
            .or_else(|| {
                Some(
                    label[..label.len() - name.len()].to_owned()
                        + &self.given(name).or_else(|| in_greek(name))?,
                )
            })
            .unwrap_or_else(|| label.into())
    }

    /// A heading or a caption, with every name replaced that stands before an equals sign.
    pub fn in_text(&self, text: &str) -> String {
        let words = Vec::from_iter(text.split_inclusive([' ', '\u{a0}']));
        let word = |(index, word): (usize, &&str)| {
            let (name, is_stated) =
                (word.trim_end(), words.get(index + 1).is_some_and(|it| it.trim_end() == "="));
            let new = is_stated.then(|| self.given(name).or_else(|| in_greek(name))).flatten();
            new.map_or_else(|| word.to_string(), |new| new + &word[name.len()..])
        };
        words.iter().enumerate().map(word).collect()
    }
}

#[test]
fn only_whole_names_are_replaced() {
    let naming = Naming { labels: vec![("a".into(), "supply".into())], ..Naming::default() };
    let labels = [
        "alpha",
        "Gamma_12",
        "sigma2",
        "omega",
        "beta_max",
        "alphabet",
        "rate a",
        "mean of a",
        "eps",
    ];
    assert_eq!(
        labels.map(|it| naming.of_scale(it)),
        ["α", "Γ₁₂", "σ₂", "ω", "β_max", "alphabet", "supply", "mean of supply", "ε"]
    );
    assert_eq!(
        naming.in_text("a disc, a = 1, chi\u{a0}=\u{a0}2, start = pi.npy"),
        "a disc, supply = 1, χ\u{a0}=\u{a0}2, start = pi.npy"
    );
}
