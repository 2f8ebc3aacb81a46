//! Intent that travels in commit messages, as `Tilegate-Expect: SCOPE` or `Tilegate-Expect: same-map`.

use itertools::Itertools;

use crate::base::support::error::{Error, Result};
use crate::compare::explain::Scope;
use crate::gate::baseline::Project;

pub(crate) const TOKEN: &str = "Tilegate-Expect";
pub(super) const SAME_MAP: &str = "same-map";
/// As `git revert` words it.
const REVERTS: &str = "This reverts commit";

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Trailers {
    /// As `--expect` takes them.
    pub scopes: Vec<String>,
    pub same_map: bool,
}

impl Trailers {
    pub fn of(scopes: &[Scope], same_map: bool) -> Self {
        // A layer of that name is told from the word by its quotes.
        let quoted = |scope: String| if scope == SAME_MAP { format!("{scope:?}") } else { scope };
        Self { scopes: scopes.iter().map(Scope::to_string).map(quoted).collect(), same_map }
    }

    /// What follows the token in each.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.scopes.iter().map(String::as_str).chain(self.same_map.then_some(SAME_MAP))
    }

    /// Any line counts, since a squash leaves the trailers of its commits indented, bulleted or in the middle of its message.
    fn read(&mut self, message: &str) {
        let fields = message.lines().filter_map(|line| line.split_once(':'));
        let is_token = |words: &str| words.trim_matches([' ', '\t', '*', '-', '>']).eq_ignore_ascii_case(TOKEN);
        for (_, value) in fields.filter(|(words, _)| is_token(words)) {
            match value.trim() {
                SAME_MAP => self.same_map = true,
                scope if self.scopes.iter().any(|known| known == scope) => {}
                scope => self.scopes.push(scope.to_owned()),
            }
        }
    }
}

/// Those of the commits that `new` has and `old` lacks. A commit that rotates other datasets only is about those.
pub(super) fn between(project: &Project, dataset: &str, old: &str, new: &str) -> Result<Trailers> {
    let git = project.git();
    let resolve = |revision: &str| {
        let no_revision =
            |cause| format!("--expect-from-commits needs git revisions, and {revision} is none ({cause})");
        git.resolve(revision).map_err(|cause| Error::refused(no_revision(cause)))
    };
    let mut trailers = Trailers::default();
    let old = resolve(old)?;
    let new = resolve(new)?;
    let reverts = git.messages_with(REVERTS, &old, &new)?;
    for (commit, message) in git.messages_with(TOKEN, &old, &new)? {
        if reverts.iter().any(|(_, revert)| revert.contains(&format!("{REVERTS} {commit}"))) {
            continue;
        }
        let changed = git.paths_changed_by(&commit, "corpus")?;
        let rotated =
            changed.iter().filter_map(|path| path.strip_prefix("corpus/")?.strip_suffix("/roots")).collect_vec();
        if rotated.is_empty() || rotated.contains(&dataset) {
            trailers.read(&message);
        }
    }
    Ok(trailers)
}
