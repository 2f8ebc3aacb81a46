//! Finds the images that a style layer asks for: its icon, its pattern, and the images inside its text.

use maplibre_expr::{EvaluationContext, Expr, Value, evaluate};

use super::inputs::CHOICE_OF_IMAGE;
use super::text::outputs_of;
use super::{Inputs, Painter};
use crate::base::feature::GeometryType;

/// Rewrites each `image` call that an expression can return, and returns whether there was any.
///
/// In MapLibre, an `image` with an empty name is null, and `coalesce` skips it. The library treats it as a missing
/// image instead, so each call is wrapped in an explicit test for an empty name.
fn rewrite_images(expression: &mut Expr) -> bool {
    let parts = match expression {
        Expr::Call { op, args } if op == "image" => {
            let operands = vec![args[0].clone(), Expr::Literal(Value::String(String::new()))];
            let is_empty = Expr::Call { op: "==".into(), args: operands };
            let args = vec![is_empty, Expr::Literal(Value::Null), expression.clone()];
            *expression = Expr::Call { op: "case".into(), args };
            return true;
        }
        Expr::Format(sections) => sections.iter_mut().map(|section| &mut section.content).collect(),
        Expr::Let { bindings, body } => bindings.iter_mut().map(|(_, value)| value).chain([&mut **body]).collect(),
        other => outputs_of(other),
    };
    let mut has_image = false;
    for part in parts {
        has_image |= rewrite_images(part);
    }
    has_image
}

/// Returns the expression that gives the images of a property, or `None` if the property cannot give any.
pub(super) fn image_expression(name: &str, expression: &Expr) -> Option<Expr> {
    let is_image = name == "icon-image" || name.ends_with("-pattern");
    if !is_image && name != "text-field" {
        return None;
    }
    let mut rewritten = expression.clone();
    let has_image_operator = rewrite_images(&mut rewritten);
    (is_image || has_image_operator).then_some(rewritten)
}

impl Painter {
    /// Returns what the layer's images depend on, assuming that the sprite is known. Returns `None` if the layer cannot
    /// show any image.
    pub fn image_inputs(&self) -> Option<Inputs> {
        let mut inputs: Option<Inputs> = None;
        for property in self.properties.iter().filter(|property| property.images.is_some()) {
            inputs.get_or_insert_default().add(&property.inputs);
        }
        if let Some(inputs) = &mut inputs {
            inputs.unevaluated.remove(CHOICE_OF_IMAGE);
        }
        inputs
    }

    /// Returns the names of the images that the layer requests for a selected feature. `context` must list the images
    /// that are available.
    pub fn images(&self, geometry: GeometryType, context: &EvaluationContext) -> impl Iterator<Item = String> {
        let mut names = Vec::new();
        let properties: &[_] = if self.layer_type.can_draw(geometry) { &self.properties } else { &[] };
        for property in properties {
            match property.images.as_ref().map(|expression| evaluate(expression, context)) {
                Some(Ok(Value::Formatted(sections))) => {
                    names.extend(sections.into_iter().filter_map(|section| section.image).map(|(name, _)| name));
                }
                None | Some(Err(_) | Ok(Value::Null)) => {}
                Some(Ok(Value::Image { name, .. })) => names.push(name),
                Some(Ok(_)) if property.name == "text-field" => {}
                // MapLibre uses any other value as an image name, even a number.
                Some(Ok(other)) => names.push(other.to_string()),
            }
        }
        names.into_iter().filter(|name| !name.is_empty())
    }
}
