//! Finds the trailers that are in force for one dataset.
//!
//! These are normally the trailers of the branch's own commits. With `rotate = "after-merge"`, the baseline may lag
//! behind the main branch, so the trailers of the commits that were merged since the last rotation count too.

use super::{Base, Stage};
use crate::base::support::error::Result;
use crate::gate::baseline::Dataset;
use crate::gate::baseline::open::roots_path;
use crate::gate::trailers::{self, Trailers};

/// The trailers that apply to one dataset in this run.
pub(super) struct Declarations {
    pub trailers: Trailers,
    /// Whether the `Tilegate-Expect` trailers claim to describe the whole change. If they do not, the rest of the
    /// change is checked by the rules for a branch that declares nothing.
    pub are_complete: bool,
    /// The id of the commit after which the trailers were read.
    pub since: String,
}

/// The last commit in the history of `head` that rotated the dataset, or that found nothing to rotate.
fn last_rotation(dataset: &Dataset, head: &str) -> Result<String> {
    let git = dataset.project.git();
    let Some(rotation) = git.last_change(head, &roots_path(&dataset.name))? else { return Ok(head.to_owned()) };
    let later = git.messages_between(&rotation, head)?;
    let closing = later.into_iter().rfind(|message| trailers::says_rotated(message, &dataset.name));
    Ok(closing.map_or(rotation, |message| message.id))
}

/// Whether each commit on the main branch after `since` has a `Tilegate-Expect` trailer. For a merge, a trailer in the
/// merged branch counts too.
fn each_merge_expects(dataset: &Dataset, since: &str, head: &str) -> Result<bool> {
    let messages = dataset.project.git().messages_between(since, head)?;
    let mut commit = head;
    // The loop follows the first parents, and ends at the first commit that is not after `since`.
    while let Some(parent) = messages.iter().find(|it| it.id == commit).and_then(|message| message.parents.first()) {
        if !trailers::between(&dataset.project, &dataset.name, parent, commit)?.expect_something() {
            return Ok(false);
        }
        commit = parent;
    }
    Ok(true)
}

impl Declarations {
    /// Reads the declarations of the branch. `may_lag` says that the dataset rotates after the merge, so that the
    /// base's baseline may be older than the base's code.
    pub fn of_branch(dataset: &Dataset, base: &Base, may_lag: bool) -> Result<Self> {
        let mut declarations = Self::after(dataset, base.commit.clone(), base)?;
        declarations.trailers.refuse_mistakes()?;
        if may_lag {
            // Only the branch's own mistakes and examples are reported, since it cannot fix commits that are merged.
            let examples = std::mem::take(&mut declarations.trailers.examples);
            declarations.since = last_rotation(dataset, &base.commit)?;
            declarations.trailers =
                trailers::between(&dataset.project, &dataset.name, &declarations.since, &base.head)?;
            declarations.trailers.examples = examples;
        }
        Ok(declarations)
    }

    /// The declarations of all that was merged since the last rotation.
    pub fn since_last_rotation(dataset: &Dataset, base: &Base) -> Result<Self> {
        let declarations = Self::after(dataset, last_rotation(dataset, &base.head)?, base)?;
        declarations.trailers.refuse_mistakes().map_err(|refusal| {
            let line = trailers::rotated_line(&dataset.name);
            refusal.hint(format!(
                "if the message can no longer be changed, add a commit with the trailer `{line}`, which ends all \
                 earlier trailers, and declare the change again in a commit after it"
            ))
        })?;
        Ok(declarations)
    }

    /// Reads the trailers of the commits from `since`, which is not included, to HEAD.
    fn after(dataset: &Dataset, since: String, base: &Base) -> Result<Self> {
        let trailers = trailers::between(&dataset.project, &dataset.name, &since, &base.head)?;
        let are_complete = match base.stage {
            Stage::Proposed => trailers.expect_something(),
            Stage::Merged => trailers.expect_something() && each_merge_expects(dataset, &since, &base.head)?,
        };
        Ok(Self { trailers, are_complete, since })
    }
}
