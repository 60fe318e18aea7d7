//! The reward and the end of an integration, which its `scenario.json` gives, as expressions.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::variables::{STEP, Variables};
use super::{Notes, Others};

/// How deep the nodes of an end may nest, so that its expression stays within its limits.
const MAX_DEPTH: u32 = 6;
const LUA: &str = "it is a Lua function; write it as an expression, or in Python";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reward {
    variables: BTreeMap<String, Rule>,
    time: Option<Rule>,
    script: Option<String>,
    #[serde(flatten)]
    others: Others,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Done {
    variables: BTreeMap<String, Rule>,
    nodes: BTreeMap<String, Done>,
    condition: Condition,
    script: Option<String>,
    #[serde(flatten)]
    others: Others,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Condition {
    #[default]
    Any,
    All,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Measurement {
    Absolute,
    Delta,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rule {
    measurement: Option<Measurement>,
    op: Option<String>,
    reference: f64,
    reward: f32,
    penalty: f32,
    #[serde(flatten)]
    others: Others,
}

impl Reward {
    /// Returns each term's name and expression.
    pub fn terms(&self, variables: &Variables, notes: &mut Notes) -> Vec<(String, String)> {
        notes.unknown("the reward", &self.others);
        if self.script.is_some() {
            notes.left_out("the reward", LUA);
            return Vec::new();
        }
        let mut terms = Vec::new();
        for (original, rule) in &self.variables {
            let place = format!("the reward for {original:?}");
            notes.unknown(&place, &rule.others);
            let term = variables.get(original).and_then(|(name, value)| {
                Ok((name.into(), rule.weigh(&rule.measure(&value, Measurement::Delta)?)))
            });
            terms.extend(term.map_err(|why| notes.left_out(place, why)));
        }
        if let Some(rule) = &self.time {
            notes.unknown("the reward for time", &rule.others);
            // Time is a value of 1, and a penalty is only for values below 0.
            if rule.penalty != 0.0 {
                notes.left_out(
                    "the penalty for time",
                    "stable-retro never gives it; a negative reward would count",
                );
            }
            let term = rule
                .compare("1")
                .map(|value| (STEP.into(), format!("{} * {value}", number(rule.reward))));
            terms.extend(term.map_err(|why| notes.left_out("the reward for time", why)));
        }
        terms
    }
}

impl Done {
    /// Returns the condition that ends an episode, unless there is none or it cannot be converted.
    pub fn expression(&self, variables: &Variables, notes: &mut Notes) -> Option<String> {
        let expression =
            self.join(variables, notes, 0).map_err(|why| notes.left_out("the end", why));
        expression.ok().filter(|expression| expression != "0")
    }

    fn join(&self, variables: &Variables, notes: &mut Notes, depth: u32) -> Result<String, String> {
        notes.unknown("the end", &self.others);
        if self.script.is_some() {
            return Err(LUA.into());
        } else if depth > MAX_DEPTH {
            return Err(format!("its nodes nest more than {MAX_DEPTH} deep"));
        }
        let mut parts = Vec::new();
        for (original, rule) in &self.variables {
            notes.unknown(&format!("the end for {original:?}"), &rule.others);
            let measured = rule.measure(&variables.get(original)?.1, Measurement::Absolute)?;
            let is_number = matches!(rule.op.as_deref(), None | Some("sign"));
            parts.push(if is_number { format!("{measured} > 0") } else { measured });
        }
        for node in self.nodes.values() {
            parts.push(format!("({})", node.join(variables, notes, depth + 1)?));
        }
        let (joint, if_empty) = match self.condition {
            Condition::Any => (" or ", "0"),
            Condition::All => (" and ", "1"),
        };
        Ok(if parts.is_empty() { if_empty.into() } else { parts.join(joint) })
    }
}

impl Rule {
    /// Returns the expression for what the rule makes of a variable's `value`.
    fn measure(&self, value: &str, usual: Measurement) -> Result<String, String> {
        match self.measurement.unwrap_or(usual) {
            Measurement::Absolute => self.compare(value),
            Measurement::Delta => self.compare(&format!("delta({value})")),
        }
    }

    fn compare(&self, value: &str) -> Result<String, String> {
        if !self.reward.is_finite() || !self.penalty.is_finite() {
            return Err("its weight is too large".into());
        }
        let given = self.reference as i64;
        let (operator, reference) = match self.op.as_deref() {
            None => return Ok(value.into()),
            Some("sign") => return Ok(format!("min(max({value}, -1), 1)")),
            Some("equal") => ("==", given),
            Some("negative-equal") => ("==", given.wrapping_neg()),
            Some("not-equal") => ("!=", given),
            Some("less-than") => ("<", given),
            Some("greater-than") => (">", given),
            Some("less-or-equal") => ("<=", given),
            Some("greater-or-equal") => (">=", given),
            Some("nonzero") => ("!=", 0),
            Some("zero") => ("==", 0),
            Some("positive") => (">", 0),
            Some("negative") => ("<", 0),
            Some(other) => return Err(format!("stable-retro has no op called {other:?}")),
        };
        Ok(format!("({value} {operator} {reference})"))
    }

    /// Returns the reward for a measured value, whose rise and fall have their own weights.
    fn weigh(&self, measured: &str) -> String {
        if self.reward == self.penalty {
            return format!("{} * {measured}", number(self.reward));
        }
        let parts = [(self.reward, "max"), (self.penalty, "min")]
            .into_iter()
            .filter(|&(weight, _)| weight != 0.0);
        Vec::from_iter(
            parts.map(|(weight, side)| format!("{} * {side}({measured}, 0)", number(weight))),
        )
        .join(" + ")
    }
}

/// Returns a weight as an expression's number in floating point.
fn number(weight: f32) -> String {
    if weight.fract() == 0.0 { format!("{weight:.1}") } else { weight.to_string() }
}
