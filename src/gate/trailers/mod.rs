//! Reads what the commits of a branch declare in their messages.
//!
//! `Tilegate-Expect: SCOPE` stands for `--expect`, `Tilegate-Expect: same-map` for `--expect-same-map`, and
//! `Tilegate-Allow: RULE[:NAME]` for `--allow`. [`between`] gathers them into [`Trailers`] in three steps:
//!
//! 1. `squash` splits each message into the messages that a squash has joined in it.
//! 2. `reverts` drops the messages of the commits that a later commit has reverted.
//! 3. `lines` reads the trailers of the rest as git does, and finds the lines that look like mistyped trailers.

mod lines;
mod reverts;
mod squash;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use itertools::Itertools;

use self::lines::{MessageLine, Token};
use self::squash::OriginalMessage;
use crate::base::support::error::{Error, Result};
use crate::base::support::git::{CommitMessage, Git};
use crate::compare::drift::DriftRule;
use crate::compare::explain::Scope;
use crate::compare::facts::EvaluatedStyle;
use crate::compare::known::Allowed;
use crate::examine::verify::Rule;
use crate::gate::baseline::Project;

const SAME_MAP: &str = "same-map";
pub(super) const NO_MAP_WARNING: &str =
    "the trailer \"same-map\" allows nothing: one of the baselines records no map style";

/// The name of a silenced rule of `drift` or of `verify`, with the layer or style layer that it is silenced for.
pub(crate) type Allowance = Allowed<&'static str>;

/// The names that an [`Allowance`] can have.
pub(crate) static RULE_NAMES: LazyLock<Vec<&'static str>> = LazyLock::new(|| {
    let of_drift = DriftRule::ALL.iter().map(|rule| rule.name());
    of_drift.chain(Rule::ALL.iter().map(|rule| rule.name())).unique().collect()
});

/// The allowances that are about one of these rules.
pub(super) fn allowed_among<R: Copy + Into<&'static str>>(rules: &[R], allowances: &[Allowance]) -> Vec<Allowed<R>> {
    let pairs = allowances.iter().cartesian_product(rules);
    let matching = pairs.filter(|(allowance, rule)| allowance.rule == (**rule).into());
    matching.map(|(allowance, &rule)| Allowed { rule, name: allowance.name.clone() }).collect()
}

/// Removes each allowance of `style-broken` that names no layer of the style.
pub(super) fn drop_unknown_style_layers(allow: &mut Vec<Allowed<DriftRule>>, style: Option<&EvaluatedStyle<'_>>) {
    let is_style_layer = |id: &String| style.is_some_and(|style| style.has_layer(id));
    allow.retain(|it| it.rule != DriftRule::StyleBroken || it.name.as_ref().is_none_or(is_style_layer));
}

/// What the trailers of some commits declare, taken together.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Trailers {
    /// The scopes, as `--expect` takes them.
    pub scopes: Vec<String>,
    /// Whether a commit has `Tilegate-Expect: same-map`.
    pub same_map: bool,
    pub allow: Vec<Allowance>,
    /// Describes each line that was meant as a trailer, and is not a valid one.
    mistakes: Vec<String>,
    /// Describes each line that would be a trailer if it were not indented or quoted.
    pub examples: Vec<String>,
}

impl Trailers {
    /// Creates the trailers that a report suggests to the user.
    pub fn of(scopes: &[Scope], same_map: bool, allow: &[Allowed<DriftRule>]) -> Self {
        // A layer that is named `same-map` is quoted, so that it is not read as the keyword.
        let quoted = |scope: String| if scope == SAME_MAP { format!("\"{scope}\"") } else { scope };
        let allowance = |it: &Allowed<DriftRule>| Allowance { rule: it.rule.name(), name: it.name.clone() };
        Self {
            scopes: scopes.iter().map(Scope::to_string).map(quoted).collect(),
            same_map,
            allow: allow.iter().map(allowance).unique().collect(),
            ..Self::default()
        }
    }

    /// Whether there is any `Tilegate-Expect` trailer.
    pub fn expect_something(&self) -> bool {
        self.same_map || !self.scopes.is_empty()
    }

    /// The value of each `Tilegate-Expect` trailer.
    pub fn expected(&self) -> impl Iterator<Item = &str> {
        self.scopes.iter().map(String::as_str).chain(self.same_map.then_some(SAME_MAP))
    }

    /// Returns each trailer as a line of a commit message.
    pub fn lines(&self) -> Vec<String> {
        let expected = self.expected().map(|value| format!("{}: {value}", Token::Expect));
        expected.chain(self.allow.iter().map(|allowance| format!("{}: {allowance}", Token::Allow))).collect()
    }

    /// Refuses a line that looks like a mistyped trailer. If it were skipped, the typo would turn a gate off.
    pub(super) fn refuse_mistakes(&self) -> Result<()> {
        let Some((first, others)) = self.mistakes.split_first() else { return Ok(()) };
        let refusal = others.iter().fold(Error::refused(first), Error::hint);
        Err(refusal
            .hint("write `Tilegate-Expect: SCOPE` or `Tilegate-Allow: RULE[:NAME]` in a paragraph below the title")
            .hint("correct it with `git commit --amend` or `git rebase -i`, or indent it if it is an example"))
    }

    /// Adds the trailers of one message. A trailer that is there already is not added again.
    fn read(&mut self, part: &OriginalMessage) {
        let commit = format!("commit {:.10}", part.commit());
        for line in lines::read(&part.text) {
            match line {
                MessageLine::Trailer(Token::Expect, value) if value == SAME_MAP => self.same_map = true,
                MessageLine::Trailer(Token::Expect, scope) if self.scopes.contains(&scope) => {}
                MessageLine::Trailer(Token::Expect, scope) => self.scopes.push(scope),
                MessageLine::Trailer(Token::Allow, value) => match parse_allowance(&value) {
                    Some(allowance) if self.allow.contains(&allowance) => {}
                    Some(allowance) => self.allow.push(allowance),
                    None => self.mistakes.push(format!("{commit}: `{}: {value}` names no rule", Token::Allow)),
                },
                MessageLine::Trailer(Token::Rotated, _) => {}
                MessageLine::Mistake { text, cause } => self.mistakes.push(format!("{commit}: `{text}` {cause}")),
                MessageLine::Example(text) => {
                    self.examples.push(format!("{commit}: `{text}` is indented or quoted, so it is not a trailer"));
                }
            }
        }
    }
}

/// Parses `RULE` or `RULE:NAME`. Returns `None` if there is no such rule.
fn parse_allowance(value: &str) -> Option<Allowance> {
    let (rule, name) = match value.split_once(':') {
        Some((rule, name)) => (rule, Some(name.trim_start().to_owned())),
        None => (value, None),
    };
    let rule = RULE_NAMES.iter().find(|known| **known == rule)?;
    Some(Allowance { rule, name })
}

/// Returns the trailer that `ci --commit` adds to its commit. After it, a dataset's earlier trailers no longer count.
pub(crate) fn rotated_line(dataset: &str) -> String {
    format!("{}: {dataset}", Token::Rotated)
}

/// Whether a commit has the line of [`rotated_line`].
pub(super) fn says_rotated(message: &CommitMessage, dataset: &str) -> bool {
    lines::read(&message.text).contains(&MessageLine::Trailer(Token::Rotated, dataset.to_owned()))
}

/// Whether the history of `base` has a copy of this commit, with its title and its trailers.
///
/// A squash or a rebase merges a copy. The original stays in any branch that was built on it, and its trailers would
/// allow a second change there.
fn is_merged_already(git: &Git, part: &OriginalMessage, base: &str) -> Result<bool> {
    let mut own = Trailers::default();
    own.read(part);
    let is_copy = |message: &CommitMessage| {
        let mut copied = Trailers::default();
        squash::parts(message).iter().for_each(|part| copied.read(part));
        message.text.contains(part.title()) && own.lines().iter().all(|line| copied.lines().contains(line))
    };
    Ok(!own.lines().is_empty() && git.messages_between(part.commit(), base)?.iter().any(is_copy))
}

/// The trailers of the commits that `new` has and `old` lacks. Both are ids of commits.
///
/// A commit that rotates only other datasets is left out, because its trailers are about those datasets.
pub(super) fn between(project: &Project, dataset: &str, old: &str, new: &str) -> Result<Trailers> {
    let git = project.git();
    let messages = git.messages_between(old, new)?;
    let mut trailers = Trailers::default();
    for part in reverts::standing_parts(&git, &messages, new)? {
        if lines::read(&part.text).is_empty() || is_merged_already(&git, &part, old)? {
            continue;
        }
        let changed = git.paths_changed_by(part.commit(), "corpus")?;
        let rotated =
            changed.iter().filter_map(|path| path.strip_prefix("corpus/")?.strip_suffix("/roots")).collect_vec();
        if rotated.is_empty() || rotated.contains(&dataset) {
            trailers.read(&part);
        }
    }
    Ok(trailers)
}
