//! A section of a page: a tile or a crop of it, as an overlay and a swipe, over a list of its differences.

use std::collections::BTreeSet;

use askama::Template;
use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::place::{degrees, in_picture};
use super::shown;
use crate::base::support::text::{counted, printable};
use crate::base::tile::{Address, MapPoint};
use crate::examine::regress::overlay::{Focus, MAX_TITLED_ATTRIBUTES, Overlay, feature_title};
use crate::examine::regress::{Describer, Difference, GroupKey, Sides, Subject, TileDiff, Topic};
use crate::examine::render::crop::Crop;
use crate::examine::render::{Picture, Style, svg};

const MAX_ROWS: usize = 100;
const MAX_ROWS_OF_CROP: usize = 12;
/// How many of a tile's differences the rows of its sections are chosen from.
const MAX_CANDIDATES: usize = 2000;
/// In the picture's units. A crop starts at no less than the first, and is halved down to the second until it fits.
const USUAL_CROP_SIDE: f64 = 512.0;
const MIN_CROP_SIDE: f64 = 32.0;
/// A vertex takes at least this in a picture.
const VERTEX_BYTES: usize = 4;
/// An attribute takes at least this in a list.
const ATTRIBUTE_BYTES: usize = 4;
/// A tile that would take more is drawn in crops.
pub(super) const MAX_WHOLE_TILE_BYTES: usize = 800_000;

/// Pictures go in as images, where a browser runs no script and fetches nothing.
pub(super) fn image(svg: &str) -> String {
    const UNSAFE: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'"').add(b'\'').add(b'<').add(b'>').add(b'&');
    format!("data:image/svg+xml,{}", utf8_percent_encode(svg, UNSAFE))
}

/// A section as the page holds it.
pub(super) struct Section {
    pub address: Address,
    pub anchor: String,
    /// The groups of its rows, and where their features are.
    pub groups: BTreeSet<GroupKey>,
    pub places: Vec<ListedPlace>,
    pub html: String,
}

impl Section {
    pub fn shows(&self, group: &GroupKey) -> bool {
        self.groups.iter().any(|own| group.takes(own))
    }
}

/// Where a listed difference is.
pub(super) struct ListedPlace {
    pub at: MapPoint,
    pub topic: Topic,
}

/// All the attributes of a listed feature that has more than its title in the overlay holds.
struct AllAttributes {
    /// The CSS selector of the feature's paths.
    paths: String,
    text: String,
}

/// One difference in the table under the pictures.
struct DifferenceRow {
    layer: String,
    id: String,
    change: String,
    feature: String,
    degrees: String,
    family: &'static str,
    /// Its group in words, by which the list of groups finds it.
    group: String,
    /// The CSS selector of its paths in the overlay.
    paths: String,
    focus: Focus,
}

fn selector(subject: Subject) -> String {
    match subject {
        Subject::Tile => "[data-feature]".into(),
        Subject::Layer { layer } => format!("[data-layer='{layer}'] [data-feature]"),
        Subject::Feature { layer, feature } => format!("[data-layer='{layer}'] [data-feature='{feature}']"),
    }
}

#[derive(Template)]
#[template(path = "ui/report/page/tile.html")]
struct SectionHtml<'a> {
    anchor: &'a str,
    zoom: u8,
    title: String,
    is_crop: bool,
    total: String,
    view_box: String,
    overlay: Overlay,
    /// What the images cover.
    frame: Crop,
    images: Sides<Option<String>>,
    rows: Vec<DifferenceRow>,
    attributes: Vec<AllAttributes>,
    is_sample: bool,
}

/// What one section is to show.
struct Content<'a, 't> {
    anchor: String,
    crop: Option<Crop>,
    /// What the pictures cover.
    frame: Crop,
    pictures: Sides<Option<String>>,
    differences: Vec<&'a Difference<'t>>,
    /// How large the section may be.
    max_bytes: usize,
}

/// Makes the sections of one tile.
pub(super) struct TileSections<'d, 't> {
    address: Address,
    title: String,
    diff: &'d TileDiff<'t>,
    describer: Describer<'d, 't>,
    total: usize,
}

impl<'d, 't> TileSections<'d, 't> {
    pub fn new(address: Address, title: &str, diff: &'d TileDiff<'t>) -> Self {
        Self { address, title: shown(title), diff, describer: Describer::new(diff), total: diff.differences().count() }
    }

    /// The whole tile, with pictures of `frame` that are painted already.
    pub fn whole_with(
        &mut self,
        anchor: String,
        frame: Crop,
        pictures: Sides<Option<String>>,
        max_bytes: usize,
    ) -> Section {
        let sample = self.diff.sample(MAX_ROWS);
        self.section(Content { anchor, crop: None, frame, pictures, differences: sample.iter().collect(), max_bytes })
    }

    /// The whole tile, if it fits.
    pub fn whole(&mut self, style: &Style, max_bytes: usize) -> Option<Section> {
        let layers = self.diff.tiles.into_iter().flatten().flat_map(|tile| &tile.layers);
        let vertices: usize = layers.flat_map(|layer| &layer.features).map(|it| it.geometry.points.len()).sum();
        if vertices * VERTEX_BYTES > max_bytes {
            return None;
        }
        let with_buffer = Crop::around(svg::SIDE / 2.0, svg::SIDE / 2.0, Overlay::SIDE);
        let section = self.whole_with(self.address.stem(), with_buffer, self.pictures(style, with_buffer), max_bytes);
        (section.html.len() <= max_bytes).then_some(section)
    }

    /// A fair sample of the differences, from which [`Self::crop`] takes its rows.
    pub fn candidates(&self) -> Vec<(Difference<'t>, Focus)> {
        let with_focus = |difference: Difference<'t>| {
            let focus = Focus::on(self.diff, difference.subject);
            (difference, focus)
        };
        self.diff.sample(MAX_CANDIDATES).into_iter().map(with_focus).collect()
    }

    /// The widest crop around a difference that fits. It lists that one first, and then others that lie within it.
    pub fn crop(
        &mut self,
        anchor: &str,
        around: &Difference<'t>,
        candidates: &[(Difference<'t>, Focus)],
        style: &Style,
        max_bytes: usize,
    ) -> Option<Section> {
        let focus = Focus::on(self.diff, around.subject);
        let widest = (1.4 * focus.side()).clamp(USUAL_CROP_SIDE, Overlay::SIDE);
        let sides = std::iter::successors(Some(widest), |side| Some(side / 2.0));
        let mut sections = sides.take_while(|&side| side >= MIN_CROP_SIDE).map(|side| {
            // The middle of a long line or a wide area may hold nothing of it.
            let [x, y] = if side >= focus.side() { focus.centre() } else { focus.vertex };
            let crop = Crop::around(x, y, side);
            let is_around = |other: &Difference<'t>| other.subject == around.subject && other.group == around.group;
            let others = candidates.iter().filter(|(other, focus)| focus.lies_in(crop) && !is_around(other));
            let differences = std::iter::once(around).chain(others.map(|(other, _)| other));
            self.section(Content {
                anchor: anchor.to_owned(),
                crop: Some(crop),
                frame: crop,
                pictures: self.pictures(style, crop),
                differences: differences.take(MAX_ROWS_OF_CROP).collect(),
                max_bytes,
            })
        });
        sections.find(|section| section.html.len() <= max_bytes)
    }

    fn pictures(&self, style: &Style, crop: Crop) -> Sides<Option<String>> {
        self.diff.tiles.map(|tile| Some(Picture::of_crop(tile?, style, self.address, crop).svg))
    }

    fn place(&self, focus: Focus) -> MapPoint {
        let [x, y] = focus.vertex;
        in_picture(self.address, x, y)
    }

    fn row(&mut self, difference: &Difference<'t>) -> DifferenceRow {
        let example = self.describer.describe(difference);
        let focus = Focus::on(self.diff, difference.subject);
        let pixel = 8.0 / svg::SIDE / f64::from(self.address.z).exp2();
        DifferenceRow {
            layer: shown(&example.layer),
            id: example.id.map(|id| id.to_string()).unwrap_or_default(),
            change: shown(&example.change),
            feature: shown(&example.feature.unwrap_or_default()),
            degrees: degrees(self.place(focus), pixel),
            family: difference.group.kind.family(),
            group: shown(&difference.group.kind.to_string()),
            paths: selector(difference.subject),
            focus,
        }
    }

    /// Lists all the attributes of each feature whose title cannot hold them, for as many rows as fit in `room` bytes.
    fn all_attributes(&self, differences: &[&Difference<'t>], mut room: usize) -> Vec<AllAttributes> {
        let mut lists: Vec<AllAttributes> = Vec::new();
        for difference in differences {
            let Some((_, feature)) = self.diff.feature(difference.subject) else { continue };
            let feature = feature.features.latest();
            let count = feature.attributes.len();
            let paths = selector(difference.subject);
            let is_listed = lists.iter().any(|list| list.paths == paths);
            if is_listed || count <= MAX_TITLED_ATTRIBUTES || count * ATTRIBUTE_BYTES > room {
                continue;
            }
            let text = printable(&feature_title(feature, count));
            if text.len() <= room {
                room -= text.len();
                lists.push(AllAttributes { paths, text });
            }
        }
        lists
    }

    fn section(&mut self, content: Content<'_, 't>) -> Section {
        let Content { anchor, crop, frame, pictures, differences, max_bytes } = content;
        let rows = differences.iter().map(|difference| self.row(difference)).collect_vec();
        let mut places = Vec::new();
        for row in &rows {
            let topic = Topic { layer: row.layer.clone(), family: row.family };
            places.push(ListedPlace { at: self.place(row.focus), topic });
        }
        let html = SectionHtml {
            anchor: &anchor,
            zoom: self.address.z,
            title: self.title.clone(),
            is_crop: crop.is_some(),
            total: counted(self.total as u64, "difference"),
            view_box: crop.map_or(Overlay::VIEW_BOX.into(), Crop::view_box),
            overlay: Overlay::within(self.diff, crop),
            frame,
            images: pictures.map(|svg| svg.as_deref().map(image)),
            attributes: self.all_attributes(&differences, max_bytes / 3),
            is_sample: rows.len() < self.total,
            rows,
        };
        let html = html.to_string();
        let groups = differences.iter().map(|difference| difference.group.clone()).collect();
        Section { address: self.address, anchor, groups, places, html }
    }
}
