//! The [`VerifyFinding`] that a rule reports, and helpers that format values for its message.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

use super::breach::SchemaBreach;
use super::footprint::SIDE_SAMPLES;
use super::pyramid::Side;
use super::rule::{Rule, Severity};
use crate::base::feature::{Point, Value};
use crate::base::support::text::{quoted, shorten};

const MAX_VALUE_LENGTH: usize = 80;

/// The largest measurements among several findings, for the rules that measure something.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Worst {
    pub worst_deviation: Option<f64>,
    pub most_rings: Option<u64>,
    pub most_bytes: Option<u64>,
}

impl Worst {
    pub fn include(&mut self, other: Self) {
        if other.worst_deviation > self.worst_deviation {
            self.worst_deviation = other.worst_deviation;
        }
        self.most_rings = self.most_rings.max(other.most_rings);
        self.most_bytes = self.most_bytes.max(other.most_bytes);
    }
}

/// Where in its tile a finding is, for the rules that compare tiles.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spot {
    /// `samples` has a bit set for each sample along the side at which the polygons are missing.
    Seam { side: Side, samples: u64 },
    /// `blocks` has a bit set for each of the 8 by 8 blocks that disagrees with the zooms above and below.
    ZoomGap { z: u8, blocks: u64, is_missing: bool },
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Seam { side, samples } => {
                let share = 100 * samples.count_ones() / SIDE_SAMPLES;
                write!(f, "polygons cross {share}% of the edge from the tile to the {side}, but are missing here")
            }
            Self::ZoomGap { z, blocks, is_missing } => {
                write!(f, "{} of 64 blocks are covered ", blocks.count_ones())?;
                if is_missing {
                    write!(f, "at zooms {} and {}, but not at {z}", z - 1, z + 1)
                } else {
                    write!(f, "at zoom {z}, but at neither {} nor {}", z - 1, z + 1)
                }
            }
        }
    }
}

/// All findings of one rule and severity in one place, with the first as their example.
pub(super) struct VerifyFinding {
    pub rule: Rule,
    pub severity: Severity,
    pub count: u64,
    pub feature: Option<usize>,
    /// The key that the finding is about.
    pub key: Option<String>,
    /// The value that the finding is about, or the name of a landmark, image or style layer. Exceptions can match it.
    pub value: Option<serde_json::Value>,
    pub detail: Cow<'static, str>,
    pub worst: Worst,
    pub spot: Option<Spot>,
    pub breach: Option<SchemaBreach>,
    /// Whether the archive lacks the tile that the finding is about.
    pub is_in_absent_tile: bool,
}

impl VerifyFinding {
    pub fn new(rule: Rule, detail: impl Into<Cow<'static, str>>) -> Self {
        Self {
            rule,
            severity: rule.severity(),
            count: 1,
            feature: None,
            key: None,
            value: None,
            detail: detail.into(),
            worst: Worst::default(),
            spot: None,
            breach: None,
            is_in_absent_tile: false,
        }
    }

    /// Creates a finding with no text. There may be millions of these, so `describe` builds the text only for examples.
    pub fn at_spot(rule: Rule, spot: Spot) -> Self {
        Self { spot: Some(spot), ..Self::new(rule, "") }
    }

    pub fn describe(&self) -> String {
        match (self.spot, self.breach) {
            (Some(spot), _) => spot.to_string(),
            (_, Some(breach)) => breach.describe(self.key.as_deref(), self.value.as_ref()),
            _ => self.detail.to_string(),
        }
    }
}

/// The findings in one layer of one blob.
#[derive(Default)]
pub(super) struct LayerFindings {
    pub list: Vec<VerifyFinding>,
    /// The feature that the next finding is in.
    pub feature: Option<usize>,
}

impl LayerFindings {
    pub fn add(&mut self, rule: Rule, detail: impl FnOnce() -> String) -> &mut VerifyFinding {
        self.add_by_visibility(true, rule, detail)
    }

    #[inline(always)]
    pub fn add_if(&mut self, is_broken: bool, rule: Rule, detail: &str) {
        if is_broken {
            self.add(rule, || detail.to_owned());
        }
    }

    /// Counts a finding, which is only minor unless it is visible on the map. `detail` is called only for the first
    /// finding of each rule and severity.
    pub fn add_by_visibility(
        &mut self,
        is_visible: bool,
        rule: Rule,
        detail: impl FnOnce() -> String,
    ) -> &mut VerifyFinding {
        let severity = if is_visible { rule.severity() } else { Severity::Minor };
        match self.list.iter().position(|finding| finding.rule == rule && finding.severity == severity) {
            Some(earlier) => {
                self.list[earlier].count += 1;
                &mut self.list[earlier]
            }
            None => {
                // A finding is large, and most layers that have any have only one.
                self.list.reserve_exact(1);
                self.list.push_mut(VerifyFinding {
                    severity,
                    feature: self.feature,
                    ..VerifyFinding::new(rule, detail())
                })
            }
        }
    }
}

pub(crate) fn format_point([x, y]: Point) -> String {
    format!("{x},{y}")
}

/// Formats a value for a message. A string is in quotes, so that it can be told from a number.
pub(super) fn format_value(value: &Value<'_>) -> String {
    match value {
        Value::String(_) => quoted(shorten(&value.to_string(), MAX_VALUE_LENGTH)),
        _ => value.to_string(),
    }
}

/// Formats an attribute as `class = "park"`, or as `no name` for a key that the feature lacks.
pub(super) fn format_attribute(key: &str, value: Option<&Value<'_>>) -> String {
    match value {
        Some(value) => format!("{key} = {}", format_value(value)),
        None => format!("no {key}"),
    }
}

pub(crate) fn format_deviation(deviation: f64) -> String {
    if deviation > 1e6 { "over 1000000".into() } else { format!("{deviation:.4}") }
}
