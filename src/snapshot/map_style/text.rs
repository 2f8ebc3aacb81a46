//! Decides whether a label has any text, and whether any of that text comes from the feature.

use maplibre_expr::{EvaluationContext, Expr, Value, evaluate};

use super::Inputs;

/// Returns whether a value has a visible character. For example, two missing names that are joined by a space have
/// none.
pub(super) fn has_text(value: &Value) -> bool {
    match value {
        Value::String(text) => text.chars().any(is_visible),
        Value::Formatted(sections) => sections.iter().any(|section| section.text.chars().any(is_visible)),
        _ => false,
    }
}

fn is_visible(letter: char) -> bool {
    let is_zero_width = matches!(letter, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    !letter.is_whitespace() && !letter.is_control() && !is_zero_width
}

/// Returns whether the value of a `text-field` or an `icon-image` has anything to show.
pub(super) fn is_shown(value: &Value) -> bool {
    match value {
        Value::Image { name, .. } => !name.trim().is_empty(),
        Value::Formatted(sections) if sections.iter().any(|section| section.image.is_some()) => true,
        other => has_text(other),
    }
}

fn is_fixed_text(expression: &Expr) -> bool {
    match expression {
        Expr::Assert(_, inner) | Expr::Coerce(_, inner) => is_fixed_text(inner),
        other => matches!(other, Expr::Literal(_)),
    }
}

/// Returns whether a part of a text can come from the feature. A variable is assumed to, because its binding is not
/// known here.
fn may_read_feature(part: &Expr) -> bool {
    matches!(part, Expr::Var(_)) || Inputs::of(part).has_feature()
}

/// Replaces the constants among the parts of a joined text by empty strings, and returns whether that removed any text
/// other than white space. It changes nothing if none of the parts can come from the feature.
fn remove_fixed_parts(mut parts: Vec<&mut Expr>) -> bool {
    if !parts.iter().any(|part| may_read_feature(part)) {
        return false;
    }
    let mut has_removed = false;
    for part in &mut parts {
        if is_fixed_text(part) {
            has_removed |=
                evaluate(part, &EvaluationContext::new()).is_ok_and(|text| !text.to_string().trim().is_empty());
            **part = Expr::Literal(Value::String(String::new()));
        } else {
            has_removed |= remove_fixed_text(part);
        }
    }
    has_removed
}

/// Returns the parts of an expression whose values it may return as its own value.
pub(super) fn outputs_of(expression: &mut Expr) -> Vec<&mut Expr> {
    match expression {
        Expr::Assert(_, inner) | Expr::Coerce(_, inner) | Expr::Let { body: inner, .. } => vec![inner],
        Expr::Match { arms, default, .. } => arms.iter_mut().map(|(_, arm)| arm).chain([&mut **default]).collect(),
        Expr::Step { output0, stops, .. } => stops.iter_mut().map(|(_, stop)| stop).chain([&mut **output0]).collect(),
        Expr::Call { op, args } => match (op.as_str(), &mut args[..]) {
            ("case", [arms @ .., fallback]) => arms.iter_mut().skip(1).step_by(2).chain([fallback]).collect(),
            ("coalesce" | "to-string" | "string" | "upcase" | "downcase", operands) => operands.iter_mut().collect(),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// Removes the fixed text that an expression joins to values of the feature, and returns whether there was any. Fixed
/// text that is the whole result of a branch is a complete label, so it is kept.
pub(super) fn remove_fixed_text(expression: &mut Expr) -> bool {
    match expression {
        Expr::Format(sections) => remove_fixed_parts(sections.iter_mut().map(|it| &mut it.content).collect()),
        Expr::Call { op, args } if op == "concat" => remove_fixed_parts(args.iter_mut().collect()),
        other => {
            let mut has_removed = false;
            for output in outputs_of(other) {
                has_removed |= remove_fixed_text(output);
            }
            has_removed
        }
    }
}
