//! The `verify` function and its result.

use std::path::Path;

use super::{Options, Verdict};
use crate::base::support::error::Error;
use crate::base::tile::TileFilter;
use crate::examine::verify::{FindingGroup, Overrides, Severity, VerifySettings};
use crate::gate::baseline::Dataset;
use crate::snapshot::map_style::MapStyle;
use crate::ui::report;

/// The findings of one rule in one layer at one zoom.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's name, such as `zoom-gap`.
    pub rule: &'static str,
    /// Whether the findings are errors, which fail the archive, instead of warnings.
    pub is_error: bool,
    /// The zoom, or `None` if the findings are not about one zoom.
    pub z: Option<u8>,
    /// The layer, or `None` if the findings are not about one layer.
    pub layer: Option<String>,
    /// The number of findings. A finding in several identical tiles counts once for each tile.
    pub count: u64,
}

/// The result of [`verify`]. It displays as the command's report.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "a finding is not an error: assert `passed()`"]
pub struct Verified {
    /// The verdict on the archive.
    pub verdict: Verdict,
    /// The number of tiles that were checked.
    pub tiles: u64,
    /// The findings, grouped by rule, zoom and layer.
    pub findings: Vec<Finding>,
    /// The warnings that the command would print about its settings.
    pub warnings: Vec<String>,
    report: String,
}

impl Verified {
    /// Whether the command would exit 0.
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Pass
    }
}

display_as!(Verified, report);

/// Looks for defects in an archive itself, as `tilegate verify` does. It uses the dataset's `verify.toml` if it exists.
///
/// # Errors
/// Fails if the archive cannot be opened, or if `verify.toml` or the style in the options is invalid.
pub fn verify(archive: impl AsRef<Path>, options: &Options) -> Result<Verified, Error> {
    let path = archive.as_ref();
    let project = options.project()?;
    let selection = project.select(options.dataset.as_deref(), Some(path));
    let file = selection.optional_file(VerifySettings::FILE_NAME)?;
    let mut settings = VerifySettings::resolve(file.as_deref(), Overrides::default())?;
    let dataset = match options.map_style {
        Some(_) => selection.if_clear(),
        None => selection.if_it_matters("map style", Dataset::has_map_style),
    };
    let sprites = dataset.iter().flatten().flat_map(Dataset::sprites).collect::<Vec<_>>();
    let style = dataset.and_then(|dataset| match dataset {
        Some(dataset) => options.read_map_style(&dataset),
        None => MapStyle::read_optional(options.map_style.as_deref(), options.map_source.as_deref()),
    });
    let is_asked_for = options.map_style.is_some() || options.map_source.is_some();
    let style_warning = settings.use_style(style, is_asked_for, &sprites)?;
    let archive = project.open_with_faults(path, || selection.if_clear(), &options.pool())?;
    let everything = TileFilter::default();
    let verified = crate::examine::verify::verify(&archive, &settings, &everything, &options.pool())?;
    let report = report::verify::verify(&archive.path, &verified, &everything, options.detail().limit);
    let finding = |FindingGroup { rule, level, z, layer, count, .. }| Finding {
        rule: rule.name(),
        is_error: level == Severity::Error,
        z,
        layer,
        count,
    };
    Ok(Verified {
        verdict: verified.verdict(),
        tiles: verified.tiles,
        findings: verified.groups.into_iter().map(finding).collect(),
        warnings: style_warning.into_iter().chain(verified.setting_warnings).collect(),
        report: report.to_plain_text(),
    })
}
