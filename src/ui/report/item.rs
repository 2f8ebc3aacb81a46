//! One entry of a list in a report.

use crate::base::support::text::lossy;
use crate::compare::explain::{Claim, Statement};

/// When an item appears in a list that `--limit` may shorten.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shown {
    /// The item is shown under every limit. Losses are shown in this way.
    Always,
    /// The item is shown if the list is still within the limit.
    IfThereIsRoom,
    /// The item is shown only with `--limit 0`.
    InFull,
    /// The item counts the `InFull` items, and is shown when they are hidden.
    WhenLimited,
}

/// The layer and the zooms that an entry is about. A page's filter uses them to hide entries that do not match.
#[derive(Clone, Default)]
pub(crate) struct About {
    pub layer: Option<String>,
    /// The list is empty if the zooms are not known.
    pub zooms: Vec<u8>,
}

impl About {
    pub fn statement(statement: &Statement) -> Self {
        let is_about_two_layers = matches!(statement.claim, Claim::LayerRenamed { .. });
        let layer = if is_about_two_layers { None } else { statement.layer.as_deref().map(lossy) };
        Self { layer, zooms: statement.zooms.clone() }
    }
}

#[derive(Clone)]
pub(crate) struct Item {
    pub text: String,
    pub shown: Shown,
    pub about: About,
    /// The command that explains the entry. It is shown under the text.
    pub command: Option<String>,
    /// The start of `text`, if only the spaces that align a column separate it from the rest.
    pub subject: Option<String>,
}

impl Item {
    pub fn new(text: String, shown: Shown) -> Self {
        Self { text, shown, about: About::default(), command: None, subject: None }
    }

    /// Returns the text with a colon in place of the aligning spaces, for formats that collapse spaces.
    pub fn unaligned_text(&self) -> String {
        if let Some(subject) = &self.subject
            && let Some(rest) = self.text.strip_prefix(subject)
        {
            return format!("{subject}: {}", rest.trim_start());
        }
        self.text.clone()
    }

    pub fn about(text: String, about: About) -> Self {
        Self { about, ..Self::from(text) }
    }
}

impl From<String> for Item {
    fn from(text: String) -> Self {
        Self::new(text, Shown::IfThereIsRoom)
    }
}
