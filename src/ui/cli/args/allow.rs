//! Reads the value of `--allow`, which is `RULE` or `RULE:NAME`.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::compare::drift::DriftRule;
use crate::compare::known::Allowed;

/// A parser that accepts only the given rules, and lists them in the help.
#[derive(Clone)]
pub(in crate::ui::cli) struct AllowedParser<Rule: 'static>(pub &'static [Rule]);

impl<Rule: Copy + Into<&'static str>> AllowedParser<Rule> {
    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|&rule| rule.into())
    }
}

impl<Rule: Copy + Into<&'static str> + Send + Sync> TypedValueParser for AllowedParser<Rule> {
    type Value = Allowed<Rule>;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Self::Value, clap::Error> {
        let text = value.to_string_lossy();
        let (rule_name, name) = match text.split_once(':') {
            Some((rule_name, name)) => (rule_name, Some(name.to_owned())),
            None => (&*text, None),
        };
        // clap's own parser is run only for its error, which lists the valid names.
        PossibleValuesParser::new(self.names()).parse_ref(command, arg, rule_name.as_ref())?;
        let index = self.names().position(|own| own == rule_name).expect("it is one of the names");
        Ok(Allowed { rule: self.0[index], name })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.names().map(PossibleValue::new)))
    }
}

/// `--allow` for the commands whose only rule is `style-broken`.
#[derive(clap::Args)]
pub(in crate::ui::cli) struct AllowArgs {
    /// Accept a broken style; style-broken:ID accepts only that style layer; repeatable
    #[arg(long, value_name = "RULE[:ID]", value_parser = AllowedParser(&[DriftRule::StyleBroken]))]
    pub allow: Vec<Allowed<DriftRule>>,
}
