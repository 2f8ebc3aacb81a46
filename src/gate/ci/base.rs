//! Finds the commit that a branch is compared with.

use std::path::Path;

use itertools::Itertools;
use serde_json::Value as Json;

use crate::base::support::error::{At, Error, Result};
use crate::base::support::git::{FULL_ID_DIGITS, Git, SHORT_ID_DIGITS};
use crate::base::support::text::shell;

/// The names that are tried if nothing says which branch of the remote is its default.
const USUAL_DEFAULT_BRANCHES: [&str; 2] = ["main", "master"];

/// Whether the commits after the base are on the main branch yet.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    /// The commits are on one branch, which is waiting to be merged.
    Proposed,
    /// The commits are on the main branch already, and may have come from several branches.
    Merged,
}

pub(crate) struct Base {
    /// The name of the base in reports, such as `origin/main`.
    pub name: String,
    /// The id of the merge base.
    pub commit: String,
    /// The id of HEAD.
    pub head: String,
    pub stage: Stage,
}

/// The revision that the environment gives as the base.
struct NamedBase {
    revision: String,
    stage: Stage,
}

impl NamedBase {
    fn proposed(revision: String) -> Self {
        Self { revision, stage: Stage::Proposed }
    }
}

/// Returns `None` for a value that is empty or all zeros. GitHub and GitLab give zeros as the id of a missing commit.
fn if_set(text: &str) -> Option<String> {
    text.bytes().any(|byte| byte != b'0').then(|| text.to_owned())
}

fn variable(name: &str) -> Option<String> {
    if_set(&std::env::var(name).ok()?)
}

/// The event that started a run of GitHub Actions, or `null` anywhere else.
fn github_event() -> Result<Json> {
    let Some(path) = variable("GITHUB_EVENT_PATH") else { return Ok(Json::Null) };
    let text = std::fs::read_to_string(&path).at(Path::new(&path))?;
    serde_json::from_str(&text).map_err(|cause| Error::refused(format!("{path}: {cause}")))
}

fn event_field(event: &Json, pointer: &str) -> Option<String> {
    if_set(event.pointer(pointer)?.as_str()?)
}

/// Returns the base of a pull request or of a merge queue, on GitHub or GitLab. Where a system gives both the id of a
/// commit and the name of a branch, the id is preferred.
fn proposed_base(event: &Json, remote: &str) -> Option<String> {
    let on_remote = |branch: String| format!("{remote}/{branch}");
    event_field(event, "/merge_group/base_sha")
        .or_else(|| variable("GITHUB_BASE_REF").map(on_remote))
        .or_else(|| variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"))
        .or_else(|| variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
        .or_else(|| variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").map(on_remote))
}

/// The remote's default branch, such as `origin/main`.
fn default_branch(git: &Git, event: &Json, remote: &str) -> Option<String> {
    if let Some(branch) = event_field(event, "/repository/default_branch").or_else(|| variable("CI_DEFAULT_BRANCH")) {
        return Some(format!("{remote}/{branch}"));
    }
    git.default_branch(remote).or_else(|| {
        let usual = USUAL_DEFAULT_BRANCHES.iter().map(|branch| format!("{remote}/{branch}"));
        usual.filter(|branch| git.resolve(branch).is_ok()).exactly_one().ok()
    })
}

/// The push that started this run.
struct Push {
    branch: Option<String>,
    /// The commit that the branch was at before.
    before: Option<String>,
}

/// Returns the push that started this run on GitHub or GitLab, or `None` if something else started it.
fn push(event: &Json) -> Option<Push> {
    if variable("GITHUB_EVENT_NAME").as_deref() == Some("push") {
        let reference = event_field(event, "/ref").or_else(|| variable("GITHUB_REF"));
        let branch = reference.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        return Some(Push { branch, before: event_field(event, "/before") });
    }
    let before = variable("CI_COMMIT_BEFORE_SHA");
    let is_push = before.is_some() || variable("CI_PIPELINE_SOURCE").as_deref() == Some("push");
    is_push.then(|| Push { branch: variable("CI_COMMIT_BRANCH"), before })
}

fn no_base(cause: &str) -> Error {
    Error::refused(format!("there is no base to compare with: {cause}"))
        .hint("name the branch that this one will merge into, as in `--base origin/main`")
}

/// Finds the base without `--base`. It tries a pull request or merge queue, then a push, and then the remote's default
/// branch.
fn named_by_environment(git: &Git) -> Result<NamedBase> {
    let event = github_event()?;
    let remote = git.main_remote()?;
    // The event `pull_request_target` checks out the base, unless the workflow says otherwise.
    if let Some(proposed) = event_field(&event, "/pull_request/head/sha")
        && variable("GITHUB_EVENT_NAME").as_deref() != Some("pull_request")
        && git.message_of_ancestor(&proposed, "HEAD").is_none()
    {
        return Err(Error::refused(
            "the checkout does not have the commits of the pull request, so they cannot be checked",
        )
        .hint("run the gate on the event `pull_request`"));
    }
    if let Some(revision) = proposed_base(&event, &remote) {
        return Ok(NamedBase::proposed(revision));
    }
    let default = default_branch(git, &event, &remote);
    // A push to any branch but the default is compared with the point where that branch starts. Otherwise a second push
    // would hide the first.
    if let Some(push) = push(&event) {
        let pushed = push.branch.map(|branch| format!("{remote}/{branch}"));
        if default.is_none() || pushed == default {
            let revision = push.before.ok_or_else(|| no_base("the push does not say which commit came before it"))?;
            return Ok(NamedBase { revision, stage: Stage::Merged });
        }
    }
    let unknown = "this is not a pull request, merge queue or push, and git does not know the remote's default branch";
    default.map(NamedBase::proposed).ok_or_else(|| no_base(unknown))
}

fn head(git: &Git) -> Result<String> {
    git.head()?.ok_or_else(|| Error::refused("the repository has no commit yet, so there is no branch to check"))
}

/// Returns the command that fetches `revision`, if it is missing and looks like the name of a branch. The command names
/// the destination, because a clone of a single branch would otherwise not store another one.
fn fetch_command(git: &Git, revision: &str) -> Option<String> {
    let is_id = revision.len() >= SHORT_ID_DIGITS && revision.bytes().all(|digit| digit.is_ascii_hexdigit());
    if is_id || revision.starts_with('-') || revision.contains(['~', '^', ':']) || git.resolve(revision).is_ok() {
        return None;
    }
    let remote = git.main_remote().ok()?;
    let refspec = match revision.strip_prefix(&format!("{remote}/")) {
        Some(branch) => format!("{branch}:refs/remotes/{revision}"),
        None => format!("{revision}:{revision}"),
    };
    Some(format!("git fetch {} {}", shell(&remote), shell(&refspec)))
}

impl Base {
    /// Finds the merge base. `given` is the revision of `--base`. Without it, the environment decides.
    pub(super) fn find(git: &Git, given: Option<&str>) -> Result<Self> {
        let head = head(git)?;
        let NamedBase { revision, stage } = match given {
            Some(revision) => NamedBase::proposed(revision.to_owned()),
            None => named_by_environment(git)?,
        };
        let commit = git.resolve(&revision).and_then(|tip| git.merge_base(&tip, &head)).map_err(|cause| {
            let refusal = Error::refused(format!("there is no merge base with {revision}: {cause}"))
                .hint("the base must be a revision that was fetched, and must share history with HEAD");
            match fetch_command(git, &revision) {
                Some(fetch) => refusal.hint(format!("check the name with `git branch -a`, or fetch it with `{fetch}`")),
                None => refusal,
            }
        })?;
        let is_id = revision.len() >= FULL_ID_DIGITS && revision.bytes().all(|digit| digit.is_ascii_hexdigit());
        let name = if is_id { revision[..SHORT_ID_DIGITS].to_owned() } else { revision };
        Ok(Self { name, commit, head, stage })
    }

    /// Returns the base for `--commit`, which is HEAD itself, because HEAD still has the baseline of the last rotation.
    pub(super) fn of_main_branch(git: &Git) -> Result<Self> {
        let head = head(git)?;
        Ok(Self { name: "the last rotation".to_owned(), commit: head.clone(), head, stage: Stage::Merged })
    }
}
