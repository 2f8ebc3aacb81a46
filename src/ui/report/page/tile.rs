//! One section of a page, which shows a tile or a crop of it. A section has an overlay of the old and the new tile, a
//! before-and-after view with a slider, and a list of the differences.

use std::collections::BTreeSet;

use askama::Template;
use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::shown;
use super::square::degrees;
use crate::base::support::text::{counted, printable};
use crate::base::tile::{Address, MapPoint};
use crate::examine::regress::overlay::{Focus, MAX_TITLED_ATTRIBUTES, Overlay, feature_title};
use crate::examine::regress::{
    Describer, DifferenceSubject, DifferenceTopic, FeatureDifference, GroupKey, Sides, TileDiff,
};
use crate::examine::render::crop::Crop;
use crate::examine::render::{Picture, Style, svg};

// These are the maximum numbers of differences that a section lists, for a whole tile and for a crop.
const MAX_ROWS: usize = 100;
const MAX_ROWS_OF_CROP: usize = 12;
/// The number of differences that are sampled from a tile. The rows of its crops are chosen from this sample.
const MAX_CANDIDATES: usize = 2000;
/// A crop starts with at least this side, in the picture's units. It is halved until it fits, down to `MIN_CROP_SIDE`.
const USUAL_CROP_SIDE: f64 = 512.0;
const MIN_CROP_SIDE: f64 = 32.0;
/// The minimum number of bytes that a vertex takes in a picture.
const VERTEX_BYTES: usize = 4;
/// The minimum number of bytes that an attribute takes in a list.
const ATTRIBUTE_BYTES: usize = 4;
/// A tile whose section would be larger than this is drawn in crops.
pub(super) const MAX_WHOLE_TILE_BYTES: usize = 800_000;

/// Returns an SVG as a `data:` URL. Pictures are embedded as images, in which a browser runs no script and fetches
/// nothing.
pub(super) fn image(svg: &str) -> String {
    const UNSAFE: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'"').add(b'\'').add(b'<').add(b'>').add(b'&');
    format!("data:image/svg+xml,{}", utf8_percent_encode(svg, UNSAFE))
}

/// A finished section, with the facts that the rest of the page needs to refer to it.
pub(super) struct PageSection {
    pub address: Address,
    pub anchor: String,
    /// The groups that the section's rows belong to.
    pub groups: BTreeSet<GroupKey>,
    /// The place of each row's feature.
    pub places: Vec<ListedPlace>,
    pub html: String,
}

impl PageSection {
    pub fn shows(&self, group: &GroupKey) -> bool {
        self.groups.iter().any(|own| group.takes(own))
    }
}

/// Where a listed difference is.
pub(super) struct ListedPlace {
    pub at: MapPoint,
    pub topic: DifferenceTopic,
}

/// All the attributes of a listed feature that has too many for its tooltip in the overlay.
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
    /// The description of the row's group. A link in the list of groups uses it to find the row.
    group: String,
    /// The CSS selector of the difference's paths in the overlay.
    paths: String,
    focus: Focus,
}

/// Returns the CSS selector of the subject's paths in the overlay.
fn selector(subject: DifferenceSubject) -> String {
    match subject {
        DifferenceSubject::Tile => "[data-feature]".into(),
        DifferenceSubject::Layer { layer } => format!("[data-layer='{layer}'] [data-feature]"),
        DifferenceSubject::Feature { layer, feature } => format!("[data-layer='{layer}'] [data-feature='{feature}']"),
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
    /// The area that the images cover.
    frame: Crop,
    images: Sides<Option<String>>,
    rows: Vec<DifferenceRow>,
    attributes: Vec<AllAttributes>,
    /// Whether the rows are only some of the tile's differences.
    is_sample: bool,
}

/// The content of one section.
struct SectionContent<'a, 't> {
    anchor: String,
    /// The part of the tile that the section shows, or `None` for the whole tile.
    crop: Option<Crop>,
    /// The area that the pictures cover.
    frame: Crop,
    pictures: Sides<Option<String>>,
    differences: Vec<&'a FeatureDifference<'t>>,
    /// The maximum size of the section.
    max_bytes: usize,
}

/// Makes the sections of one tile.
pub(super) struct TileSections<'d, 't> {
    address: Address,
    title: String,
    diff: &'d TileDiff<'t>,
    describer: Describer<'d, 't>,
    /// The number of differences in the tile.
    total: usize,
}

impl<'d, 't> TileSections<'d, 't> {
    pub fn new(address: Address, title: &str, diff: &'d TileDiff<'t>) -> Self {
        Self { address, title: shown(title), diff, describer: Describer::new(diff), total: diff.differences().count() }
    }

    /// Returns a section for the whole tile, using existing pictures that cover `frame`.
    pub fn whole_with(
        &mut self,
        anchor: String,
        frame: Crop,
        pictures: Sides<Option<String>>,
        max_bytes: usize,
    ) -> PageSection {
        let sample = self.diff.sample(MAX_ROWS);
        self.section(SectionContent {
            anchor,
            crop: None,
            frame,
            pictures,
            differences: sample.iter().collect(),
            max_bytes,
        })
    }

    /// Returns a section for the whole tile, or `None` if it is larger than `max_bytes`.
    pub fn whole(&mut self, style: &Style, max_bytes: usize) -> Option<PageSection> {
        let layers = self.diff.tiles.into_iter().flatten().flat_map(|tile| &tile.layers);
        let vertices: usize = layers.flat_map(|layer| &layer.features).map(|it| it.geometry.points.len()).sum();
        // This lower bound on the size avoids drawing a tile that cannot fit.
        if vertices * VERTEX_BYTES > max_bytes {
            return None;
        }
        let with_buffer = Crop::around(svg::SIDE / 2.0, svg::SIDE / 2.0, Overlay::SIDE);
        let section = self.whole_with(self.address.stem(), with_buffer, self.pictures(style, with_buffer), max_bytes);
        (section.html.len() <= max_bytes).then_some(section)
    }

    /// Returns a sample of all kinds of differences, from which [`Self::crop`] takes its rows.
    pub fn candidates(&self) -> Vec<(FeatureDifference<'t>, Focus)> {
        let with_focus = |difference: FeatureDifference<'t>| {
            let focus = Focus::on(self.diff, difference.subject);
            (difference, focus)
        };
        self.diff.sample(MAX_CANDIDATES).into_iter().map(with_focus).collect()
    }

    /// Returns the widest crop around a difference that fits in `max_bytes`. The crop lists that difference first, and
    /// then the other candidates that lie within it.
    pub fn crop(
        &mut self,
        anchor: &str,
        around: &FeatureDifference<'t>,
        candidates: &[(FeatureDifference<'t>, Focus)],
        style: &Style,
        max_bytes: usize,
    ) -> Option<PageSection> {
        let focus = Focus::on(self.diff, around.subject);
        let is_around = |other: &FeatureDifference<'t>| other.subject == around.subject && other.group == around.group;
        let mut side = (1.4 * focus.side()).clamp(USUAL_CROP_SIDE, Overlay::SIDE);
        while side >= MIN_CROP_SIDE {
            // A small crop is centred on a vertex, because the middle of a long line or a large area may show nothing.
            let [x, y] = if side >= focus.side() { focus.centre() } else { focus.vertex };
            let crop = Crop::around(x, y, side);
            let others = candidates.iter().filter(|(other, focus)| focus.lies_in(crop) && !is_around(other));
            let differences = std::iter::once(around).chain(others.map(|(other, _)| other));
            let section = self.section(SectionContent {
                anchor: anchor.to_owned(),
                crop: Some(crop),
                frame: crop,
                pictures: self.pictures(style, crop),
                differences: differences.take(MAX_ROWS_OF_CROP).collect(),
                max_bytes,
            });
            if section.html.len() <= max_bytes {
                return Some(section);
            }
            side /= 2.0;
        }
        None
    }

    fn pictures(&self, style: &Style, crop: Crop) -> Sides<Option<String>> {
        self.diff.tiles.map(|tile| Some(Picture::of_crop(tile?, style, self.address, crop).svg))
    }

    /// Returns the position on the world map of the focus's vertex.
    fn place(&self, focus: Focus) -> MapPoint {
        let [x, y] = focus.vertex;
        let point = self.address.point(x / svg::SIDE, y / svg::SIDE);
        // A tile's buffer can cross the antimeridian.
        if (0.0..=1.0).contains(&point.x) { point } else { MapPoint { x: point.x.rem_euclid(1.0), ..point } }
    }

    fn row(&mut self, difference: &FeatureDifference<'t>) -> DifferenceRow {
        let example = self.describer.describe(difference);
        let focus = Focus::on(self.diff, difference.subject);
        // The position is given to about one pixel of a tile that is 512 pixels wide.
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

    /// Lists all the attributes of each feature that has too many for its tooltip, as far as they fit in `room` bytes.
    fn all_attributes(&self, differences: &[&FeatureDifference<'t>], mut room: usize) -> Vec<AllAttributes> {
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

    fn section(&mut self, content: SectionContent<'_, 't>) -> PageSection {
        let SectionContent { anchor, crop, frame, pictures, differences, max_bytes } = content;
        let rows = differences.iter().map(|difference| self.row(difference)).collect_vec();
        let mut places = Vec::new();
        for row in &rows {
            let topic = DifferenceTopic { layer: row.layer.clone(), family: row.family };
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
        PageSection { address: self.address, anchor, groups, places, html }
    }
}
