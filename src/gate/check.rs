//! `check`: the gate. It decides in this order: the baseline's integrity, the archive and its contract, content, staleness.

use std::path::{Path, PathBuf};

use super::{Comparison, Detail, Stale, against, stale};
use crate::archive::Archive;
use crate::baseline::FieldChange;
use crate::baseline::manifest::{Manifest, PictureSpec};
use crate::baseline::{Baseline, Contract, Dataset, Declared, Roots, pictures};
use crate::render::Style;
use crate::scan::Digest;
use crate::scan::{Cache, Scan};
use crate::store::{Census, Label, ObjectName, PendingObjects, Store, Trees};
use crate::support::disk::Access;
use crate::support::error::Result;
use crate::support::pool::Pool;
use crate::support::verdict::Verdict;
use crate::tile::{Ids, MAX_ZOOM, TileGrids, zoom_ids};

pub(crate) struct Check<'a> {
    pub dataset: &'a Dataset,
    pub declared: &'a Declared,
    pub cache: Option<PathBuf>,
    pub detail: Detail,
    pub pool: &'a Pool,
}

pub(crate) struct Checked {
    pub archive: PathBuf,
    pub tiles: u64,
    pub comparison: Comparison,
    pub stale: Vec<Stale>,
    /// Where the archive has tiles, if pictures were asked for.
    pub coverage: TileGrids,
    pub warnings: Vec<String>,
}

impl Checked {
    /// A stale file never hides a mismatch.
    pub fn verdict(&self) -> Verdict {
        if self.comparison.content_differs() {
            Verdict::Mismatch
        } else if self.stale.is_empty() {
            Verdict::Pass
        } else {
            Verdict::Stale
        }
    }
}

impl Check<'_> {
    /// `paths` gives the archive, and the old one that names tiles inside buckets. It is called once the baseline is known whole.
    pub fn run(&self, paths: impl FnOnce() -> Result<(PathBuf, Option<PathBuf>)>) -> Result<Checked> {
        let _lock = self.dataset.lock(Access::Read, self.pool)?;
        let (old, stored) = Baseline::open_verified(self.dataset, self.pool)?;
        let policy = old.policy()?;
        let recorded = old.contract()?;

        let (path, old_path) = paths()?;
        let archive = Archive::open(&path)?;
        let old_archive = old_path.as_deref().map(Archive::open).transpose()?;
        let (fields, warnings) = self.compare_contracts(&recorded, &archive)?;

        let cache = self
            .cache
            .as_deref()
            .and_then(|folder: &Path| Cache::open(folder, &self.dataset.name, &policy, archive.declared_compression()));
        let scan = Scan::new(&archive, &policy, self.pool);
        let mut pending = PendingObjects::new();
        let keep =
            |name: ObjectName, text: &[u8]| if stored.contains(&name) { Ok(()) } else { pending.insert(name, text) };
        let digest = Digest::of(Scan { cache: cache.as_ref(), ..scan }, old.roots.trees.mode, None, keep)?;
        drop(cache);
        let new = self.candidate(&old, scan, digest, pending)?;
        let mut comparison = Comparison::between(&old, &new, self.detail)?;
        comparison.contract = fields;
        comparison.pictures.retain(|change| {
            old.roots.pictures.pins.get(&change.spec.tile) != new.roots.pictures.pins.get(&change.spec.tile)
        });
        if let Some(old_archive) = old_archive.filter(|_| comparison.tiles.totals.buckets > 0) {
            comparison.tiles =
                against::name_tiles(&old, &new, Scan { archive: &old_archive, ..scan }, scan, self.detail.limit)?;
        }
        let coverage =
            if self.detail.pictures { new.side().coverage(&comparison.tiles)? } else { TileGrids::default() };
        Ok(Checked {
            tiles: new.roots.trees.tiles(),
            comparison,
            stale: stale::find(self.dataset, &old.roots)?,
            coverage,
            warnings,
            archive: path,
        })
    }

    /// The diagnostic changes and their warnings, unless a gated field differs.
    fn compare_contracts(&self, recorded: &Contract, archive: &Archive) -> Result<(Vec<FieldChange>, Vec<String>)> {
        let (gated, others): (Vec<FieldChange>, Vec<FieldChange>) =
            recorded.changes_to(&Contract::of(archive, self.declared)?).into_iter().partition(|field| field.gated);
        if gated.is_empty() {
            let warnings = others
                .iter()
                .filter(|field| field.path == "input.name")
                .map(|field| format!("the input was renamed: {field}"))
                .collect();
            return Ok((others, warnings));
        }
        let name = &self.dataset.name;
        let mut refusal = archive
            .refusal(format!("its contract differs from that of dataset {name}, so their tiles cannot be compared"));
        if gated
            .iter()
            .any(|field| field.new.is_null() && (field.path.starts_with("set.") || field.path == "input.given"))
        {
            refusal = refusal.hint("give `check` the --input and --set flags that `bless` was given");
        }
        Err(refusal.with_fields(gated).hint(format!("build as the baseline was built, or accept the change with `tilegate bless --rotate --dataset {name} ARCHIVE`")))
    }

    /// The baseline that the archive would make under the recorded policy and pins.
    fn candidate(
        &self,
        old: &Baseline,
        scan: Scan<'_>,
        digest: Digest,
        mut pending: PendingObjects,
    ) -> Result<Baseline> {
        let mut roots = Roots { root: digest.root, trees: digest.trees, ..old.roots.clone() };
        if roots.root != old.roots.root {
            let census = recount(old, &roots.trees, scan)?;
            roots.census = pending.add(Label::Census, &census.to_text())?;
            let absent = old
                .roots
                .pictures
                .pins
                .iter()
                .filter(|(_, id)| id.is_none())
                .map(|(tile, _)| PictureSpec::new(*tile, Vec::new()));
            let manifest = Manifest(old.roots.pictures.svgs.keys().cloned().chain(absent).collect());
            // An unreadable style is reported as staleness, beside the verdict.
            let style = Style::read_or_built_in(&self.dataset.project.style()).unwrap_or_else(|_| Style::built_in());
            roots.pictures = pictures::paint(&manifest, &style, &mut pending, |tile| {
                pictures::pin_text(scan.archive, scan.policy, tile)
            })?
            .0;
        }
        Ok(Baseline { roots, store: Store::new(self.dataset.project.source(), &self.dataset.name), pending })
    }
}

/// A pass needs no census, so it is taken only now: from the zooms that differ, with the baseline's rows for the rest.
fn recount(old: &Baseline, trees: &Trees, scan: Scan<'_>) -> Result<Census> {
    let top = |trees: &Trees, z: u8| trees.zooms.iter().find(|top| top.cell.z == z).copied();
    let differs = |z: &u8| top(trees, *z) != top(&old.roots.trees, *z);
    let within: Vec<Ids> = (0..=MAX_ZOOM).filter(differs).map(zoom_ids).collect();
    let mut census = Census::default();
    Scan { within: &within, ..scan }.run(Some(&mut census), |_| Ok(()))?;
    census.0.extend(old.census()?.0.into_iter().filter(|((z, _), _)| !differs(z)));
    Ok(census)
}
