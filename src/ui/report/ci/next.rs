//! The suggested commands at the end of the report of `ci`.

use std::path::Path;

use itertools::Itertools;

use super::CiReport;
use crate::base::support::text::shell_path;
use crate::gate::ci::{Assessment, Outdated, Standard};
use crate::gate::trailers::Trailers;
use crate::ui::report::suggest::{declaring_commit, trailer_flags};

const UPDATE_MESSAGE: &str = " -m 'Update the baseline of the tiles'";
/// This comment has its own line, because the end of a long command is often scrolled out of view.
const IF_MEANT: &str =
    "# Fix what is reported above. If all of it is intended, declare it with these trailers instead:";

impl CiReport<'_> {
    /// Returns the trailers that the branch still needs so that every dataset's change is accepted.
    fn missing_trailers(&self) -> Trailers {
        let changes = self.decision.assessments().filter_map(|it| Some((it, it.change.as_ref()?))).collect_vec();
        // The trailers of an empty commit apply to every dataset. If they contain one scope, all datasets need scopes.
        let needs_scopes = changes.iter().any(|(_, change)| change.needs_scopes());
        let mut missing = Trailers::default();
        for (assessment, change) in changes {
            let with_scopes = change.needs_scopes() || needs_scopes && change.standard == Standard::NoLoss;
            let accepting = change.accepting_trailers(with_scopes);
            missing.scopes.extend(accepting.scopes.into_iter().filter(|it| !assessment.trailers.scopes.contains(it)));
            missing.allow.extend(accepting.allow);
        }
        missing.scopes = missing.scopes.into_iter().unique().collect();
        missing.allow = missing.allow.into_iter().unique().collect();
        missing
    }

    /// Returns the commands that apply and commit the patch, if there is one. A downloaded patch is deleted after it
    /// has been applied.
    fn patch_commands(&self) -> Vec<String> {
        let Some(path) = &self.decision.patch else { return Vec::new() };
        let Some(download) = self.patch_download else {
            return vec![format!("git apply --index {} && git commit{UPDATE_MESSAGE}", shell_path(path))];
        };
        let file = shell_path(Path::new(path.file_name().unwrap_or_default()));
        vec![download.to_owned(), format!("git apply --index {file} && rm {file} && git commit{UPDATE_MESSAGE}")]
    }

    /// Returns the commands that update the baselines or delete their garbage.
    fn baseline_commands(&self) -> Vec<String> {
        let mut commands = Vec::new();
        let mut commit = None;
        for assessment in self.decision.assessments() {
            if assessment.inventory.is_none() || assessment.is_in_patch_or_commit() {
                continue;
            }
            let suggest = (self.suggest)(&assessment.dataset);
            match &assessment.archive {
                Some(archive) if assessment.must_update().is_some() => {
                    commands.push(suggest.naming_dataset().rotation("", &archive.path));
                }
                _ if assessment.garbage() > 0 => commands.push(suggest.plain("store gc")),
                _ => continue,
            }
            commit = suggest.commit(&Trailers::default());
        }
        // One commit at the end covers all datasets.
        commands.extend(commit.map(|command| command + UPDATE_MESSAGE));
        self.patch_commands().into_iter().chain(commands).collect()
    }

    /// Returns advice for the failures that no trailer can accept.
    fn other_commands(&self, assessment: &Assessment) -> Vec<String> {
        let suggest = (self.suggest)(&assessment.dataset);
        let mut commands = Vec::new();
        if let Some(archive) = &assessment.archive
            && assessment.fails_verify()
        {
            let file = assessment.dataset.file("verify.toml");
            let advice = format!("fix the errors, or list them as [[known]] in {}", file.display());
            commands.push(format!("{}  # {advice}", suggest.on("verify", &archive.path)));
        }
        if let Some(change) = &assessment.change {
            if change.comparison.is_overgrown() {
                let file = assessment.dataset.file("dataset.toml");
                commands.push(format!("# If the growth is intended, raise max_growth in {}.", file.display()));
            }
            if change.needs_scopes() && change.waits_for_data {
                commands.push(
                    "# Wait until the main branch has a baseline for its new data, and then merge it in.".to_owned(),
                );
            } else if change.needs_scopes() && change.comparison.narrowest_scopes.is_empty() {
                let base = &self.decision.base.commit;
                commands.push(format!("git rebase -i {base:.10}  # if the map is meant to change, remove same-map"));
            }
        }
        if assessment.cause_for_review().is_some() {
            commands.extend(assessment.no_verdict.iter().map(|cause| format!("# Review this: {cause}.")));
            commands.push("# After the review, run this again with --accept-no-verdict.".to_owned());
        }
        commands
    }

    /// Returns whether the trailers can go into the commit that updates the baselines. In that commit they apply only
    /// to the datasets that it updates, so it must be the only such commit and must update every dataset that fails.
    fn can_declare_in_update(&self, baseline_commands: &[String]) -> bool {
        let mut failing =
            self.decision.assessments().filter(|it| it.change.as_ref().is_some_and(|change| !change.passes()));
        let updates_all = failing.all(|it| matches!(it.must_update(), Some(Outdated::Tiles | Outdated::Style)));
        let is_one_commit = baseline_commands.iter().filter(|command| command.ends_with(UPDATE_MESSAGE)).count() == 1;
        updates_all && is_one_commit
    }

    /// Returns the commands and the advice that lead to a branch that may merge.
    pub(super) fn next_commands(&self) -> Vec<String> {
        let decision = self.decision;
        if decision.commit.is_some() {
            return vec!["git push".to_owned()];
        }
        let mut commands = decision.assessments().flat_map(|it| self.other_commands(it)).unique().collect_vec();
        let mut baseline_commands = self.baseline_commands();
        let missing = self.missing_trailers();
        if !missing.lines().is_empty() {
            commands.push(IF_MEANT.to_owned());
            // Some git hosts drop an empty commit when they rebase, so an empty commit is only the second choice.
            if self.can_declare_in_update(&baseline_commands)
                && let Some(commit) = baseline_commands.last_mut()
            {
                *commit += &trailer_flags(&missing);
            } else {
                baseline_commands.push(declaring_commit(&missing));
            }
        }
        commands.extend(baseline_commands);
        commands
    }
}
