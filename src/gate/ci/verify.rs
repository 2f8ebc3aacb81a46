//! Runs `verify` for `ci`: under the branch's settings, and also under the base's if the branch edits them.

use super::Assessment;
use super::assessor::Assessor;
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::text::quoted;
use crate::base::tile::TileFilter;
use crate::compare::known::Allowed;
use crate::examine::verify::{self, Overrides, Rule, VerifyResult, VerifySettings};
use crate::gate::baseline::Dataset;
use crate::gate::trailers;
use crate::read::archive::Archive;
use crate::snapshot::map_style::{MapStyle, SpriteFile};

/// The inputs of `verify` that are the same under the branch's settings and under the base's.
struct VerifyRun<'a> {
    archive: &'a Archive,
    style: Option<MapStyle>,
    allow: Vec<Allowed<Rule>>,
    pool: &'a Pool,
}

impl VerifyRun<'_> {
    fn with_settings_of(&self, dataset: &Dataset, sprites: &[SpriteFile]) -> Result<VerifyResult> {
        let file = dataset.existing_file(VerifySettings::FILE_NAME);
        let overrides = Overrides { allow: self.allow.clone(), ..Overrides::default() };
        let mut settings = VerifySettings::resolve(file.as_deref(), overrides)?;
        let is_style_asked_for = false;
        settings.use_style(Ok(self.style.clone()), is_style_asked_for, sprites)?;
        verify::verify(self.archive, &settings, TileFilter::ALL, self.pool)
    }
}

impl Assessor<'_> {
    /// Runs `verify` on the archive, and stores the result in the assessment.
    pub fn verify(&self, assessment: &mut Assessment, archive: &Archive, style: Option<MapStyle>) -> Result<()> {
        let allow = self.allowed_in_verify(archive, &mut assessment.warnings)?;
        let run = VerifyRun { archive, style, allow, pool: self.ci.pool };
        let verified = run.with_settings_of(self.dataset, &self.dataset.sprites())?;
        if self.base_settings.differ_for_verify && !assessment.settings_changed.is_empty() {
            let under_base = run.with_settings_of(&self.base_settings.dataset, &self.base_settings.sprites);
            assessment.add_base_findings(under_base.map(|verified| error_lines(&verified)), &error_lines(&verified));
        }
        assessment.warnings.extend(verified.setting_warnings.clone());
        assessment.verified = Some(verified);
        Ok(())
    }

    /// Returns the rules of `verify` that flags and trailers silence, and adds a warning for each such trailer.
    fn allowed_in_verify(&self, archive: &Archive, warnings: &mut Vec<String>) -> Result<Vec<Allowed<Rule>>> {
        let given = trailers::allowed_among(Rule::ALL, self.ci.allow);
        let mut allow = Vec::new();
        for allowed in trailers::allowed_among(Rule::ALL, &self.allowances()) {
            if !given.contains(&allowed) {
                let advice = "later branches will fail unless you also allow it in verify.toml";
                let warning = format!("the trailer {} applies to this branch only; {advice}", quoted(&allowed));
                warnings.push(warning);
                // A trailer that names an unknown layer is skipped, since it may be meant for another dataset.
                let layers = archive.metadata()?.vector_layers().unwrap_or_default();
                if allowed.name.as_ref().is_some_and(|name| layers.iter().all(|layer| layer.name != *name)) {
                    continue;
                }
            }
            allow.push(allowed);
        }
        Ok(allow)
    }
}

/// A line for the first error of each rule in each layer, and for each landmark that failed.
fn error_lines(verified: &VerifyResult) -> Vec<String> {
    let mut lines = Vec::new();
    for example in verified.first_errors() {
        let place = example.layer.as_ref().map(|layer| format!(" in layer {}", quoted(layer))).unwrap_or_default();
        lines.push(format!("{}{place}: {}", example.rule, example.detail));
    }
    lines
}
