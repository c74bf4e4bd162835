//! Letting clap read a harness's name, and offer the names in help and completions.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser, ValueParserFactory};

use crate::core::Harness;

#[derive(Clone)]
pub struct HarnessName;

impl ValueParserFactory for Harness {
    type Parser = HarnessName;

    fn value_parser() -> HarnessName {
        HarnessName
    }
}

impl TypedValueParser for HarnessName {
    type Value = Harness;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Harness, clap::Error> {
        (|text: &str| text.parse::<Harness>()).parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Harness::ALL.into_iter().map(|it| PossibleValue::new(it.name()))))
    }
}
