//! The commands that an error can suggest. Library code knows which command fixes an error, but not which arguments
//! the user typed, so the `ui` folder completes the command line.

use std::fmt;

/// A command that fixes an error. `Bless`, `Rotate` and `Upgrade` carry the value for `--dataset`, if one is needed.
#[derive(Clone, Debug)]
pub(crate) enum Remedy {
    Init,
    Inspect,
    RenderManifest,
    Drift,
    Bless(Option<String>),
    Rotate(Option<String>),
    Upgrade(Option<String>),
    Gc,
    /// The `git add` command that stages the whole baseline.
    Stage,
}

impl Remedy {
    /// The placeholder for the archive in a command, when its path is not known.
    pub const ARCHIVE: &str = "ARCHIVE";

    /// Returns the words between `tilegate` and the archive, or `None` if this is a git command.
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
        match dataset {
            Some(dataset) => Some(format!("{command} --dataset {dataset}")),
            None => Some(command.to_owned()),
        }
    }
}

/// Writes the command without the user's arguments, and with a placeholder for the archive.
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

/// A suggestion on how to fix an error.
#[derive(Clone, Debug)]
pub(crate) enum Hint {
    Text(String),
    /// Some text, followed by a command.
    Advice(String, Remedy),
    /// A command on a line of its own.
    Step(Remedy),
}

impl Hint {
    /// Returns the hint as a line of text, and uses `spell` to write out its command.
    pub fn spelled(&self, spell: impl Fn(&Remedy) -> String) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Advice(words, remedy) => format!("{words} `{}`", spell(remedy)),
            Self::Step(remedy) => format!("  {}", spell(remedy)),
        }
    }
}
