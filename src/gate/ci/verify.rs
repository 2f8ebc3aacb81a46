//! Runs `verify` for `ci`: under the branch's settings, and also under the base's if the branch edits them.

use super::Assessment;
use super::assessor::Assessor;
use crate::base::support::error::Result;
use crate::base::support::text::quoted;
use crate::base::tile::TileFilter;
use crate::examine::verify::{self, Overrides, Rule, Settings, Verified};
use crate::gate::baseline::Dataset;
use crate::gate::trailers;
use crate::read::archive::Archive;
use crate::snapshot::map_style::{MapStyle, SpriteFile};

impl Assessor<'_> {
    pub fn verify(&self, assessment: &mut Assessment, archive: &Archive, style: Option<MapStyle>) -> Result<()> {
        let given = trailers::allowed_among(Rule::ALL, self.ci.allow);
        let mut allow = Vec::new();
        for allowed in trailers::allowed_among(Rule::ALL, &self.allowances()) {
            if !given.contains(&allowed) {
                let advice = "later branches will fail on it unless it is in verify.toml";
                assessment
                    .warnings
                    .push(format!("the trailer {} holds for this branch only; {advice}", quoted(&allowed)));
                let layers = archive.metadata()?.vector_layers().unwrap_or_default();
                if allowed.name.as_ref().is_some_and(|name| layers.iter().all(|layer| layer.name != *name)) {
                    continue;
                }
            }
            allow.push(allowed);
        }
        let verify_under = |dataset: &Dataset, sprites: &[SpriteFile]| {
            let file = dataset.existing_file(Settings::FILE_NAME);
            let mut settings =
                Settings::resolve(file.as_deref(), Overrides { allow: allow.clone(), ..Overrides::default() })?;
            settings.use_style(Ok(style.clone()), false, sprites)?;
            verify::verify(archive, &settings, TileFilter::NONE, self.ci.pool)
        };
        let verified = verify_under(self.dataset, &self.dataset.sprites())?;
        if self.base_settings.differ_for_verify && !assessment.settings_changed.is_empty() {
            let under_base = verify_under(&self.base_settings.dataset, &self.base_settings.sprites)
                .map(|verified| error_lines(&verified));
            assessment.add_base_findings(under_base, &error_lines(&verified));
        }
        assessment.warnings.extend(verified.setting_warnings.clone());
        assessment.verified = Some(verified);
        Ok(())
    }
}

/// A line for the first error of each rule in each layer, and for each landmark that failed.
fn error_lines(verified: &Verified) -> Vec<String> {
    let mut lines = Vec::new();
    for example in verified.first_errors() {
        let place = example.layer.as_ref().map(|layer| format!(" in layer {}", quoted(layer))).unwrap_or_default();
        lines.push(format!("{}{place}: {}", example.rule, example.detail));
    }
    lines
}
