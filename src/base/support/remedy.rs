//! The commands that an error can advise. Library code knows which one mends it, but not what the user typed.

use std::fmt;

#[derive(Clone, Debug)]
pub(crate) enum Remedy {
    Init,
    Inspect,
    RenderManifest,
    Drift,
    /// Each of these three has the dataset that it must name, if any.
    Bless(Option<String>),
    Rotate(Option<String>),
    Upgrade(Option<String>),
    Gc,
    /// Has git take in the whole baseline.
    Stage,
}

impl Remedy {
    /// Stands for the archive in a command when it is not known.
    pub const ARCHIVE: &str = "ARCHIVE";

    /// What follows `tilegate`, up to the archive. `None` for a command of git's.
    pub fn words(&self) -> Option<String> {
        let (command, dataset) = match self {
            Self::Init => ("init", &None),
            Self::Inspect => ("inspect", &None),
            Self::RenderManifest => ("render-manifest", &None),
            Self::Drift => ("drift", &None),
            Self::Bless(dataset) => ("bless", dataset),
            Self::Rotate(dataset) => ("bless --rotate", dataset),
            Self::Upgrade(dataset) => ("upgrade", dataset),
            Self::Gc => ("store gc", &None),
            Self::Stage => return None,
        };
        Some(dataset.as_ref().map_or(command.to_owned(), |dataset| format!("{command} --dataset {dataset}")))
    }
}

/// As far as it can be spelled without the user's own words.
impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.words()) {
            (_, None) => f.write_str("git add -A corpus store"),
            (Self::Gc, Some(words)) => write!(f, "tilegate {words}"),
            (Self::Rotate(_), Some(words)) => write!(f, "tilegate {words} {} --gc", Self::ARCHIVE),
            (_, Some(words)) => write!(f, "tilegate {words} {}", Self::ARCHIVE),
        }
    }
}

/// A way out of an error.
#[derive(Clone, Debug)]
pub(crate) enum Hint {
    Text(String),
    /// Words, and the command that ends them.
    Advice(String, Remedy),
    /// A command on a line of its own.
    Step(Remedy),
}

impl Hint {
    pub fn spelled(&self, spell: impl Fn(&Remedy) -> String) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Advice(words, remedy) => format!("{words} `{}`", spell(remedy)),
            Self::Step(remedy) => format!("  {}", spell(remedy)),
        }
    }
}
