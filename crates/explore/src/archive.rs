//! The accepted states in memory: their lineage, the limits on it, and which to visit next.

use std::collections::BTreeMap;
use std::sync::Arc;

use swarmboy::{Buttons, Sha256, State, Step};

use crate::Policy;
use crate::rollout::Rng;

/// A node of a search: a saved state, with its lineage and the buttons that lead to it from the
/// start state.
pub struct Node {
    pub state: State,
    /// The number of generations between the start state, whose depth is 0, and this state of a
    /// search for new game states. A state is one generation after the state from which random play
    /// reached it.
    pub depth: u32,
    /// The id of this state's ancestor among the states that a search for new game states reached
    /// directly from its start state. It is `None` for those states and for the start state.
    pub family: Option<String>,
    pub way: Way,
    id: String,
}

/// The buttons that lead to a state.
#[derive(Clone)]
pub struct Way {
    /// The state that the buttons lead from. That is the search's start state, unless the way passes
    /// a state of an earlier emulation revision, whose own buttons may no longer lead to it.
    pub start: Arc<State>,
    pub steps: Vec<(Buttons, Step)>,
}

impl Way {
    /// Returns the way that has no steps.
    pub fn at(state: &State) -> Self {
        Self { start: Arc::new(state.clone()), steps: Vec::new() }
    }
}

impl Node {
    pub fn new(state: State, depth: u32, family: Option<String>, way: Way) -> Self {
        Self { id: Sha256::of(state.as_bytes()).to_string(), state, depth, family, way }
    }

    /// Returns the SHA-256 of the file of this state in a search's archive.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn child(&self, state: State, pressed: &[Buttons], step: Step) -> Self {
        let mut way = self.way.clone();
        way.steps.extend(pressed.iter().map(|&buttons| (buttons, step)));
        Self::new(state, self.depth + 1, self.family_of_children().map(Into::into), way)
    }

    fn family_of_children(&self) -> Option<&str> {
        self.family.as_deref().or((self.depth == 1).then_some(&self.id))
    }
}

/// A search's archive: the states that it has accepted, numbered in order of acceptance. Node 0 is
/// the start state.
pub struct Archive {
    nodes: Vec<Arc<Node>>,
    /// The features, a row for each node.
    rows: Vec<u8>,
    visits: Vec<u64>,
    descendants: BTreeMap<String, usize>,
    depth_max: Option<u32>,
    redundancy_ceiling: Option<f64>,
}

impl Archive {
    pub fn new(start: State, row: &[u8], policy: &Policy) -> Self {
        Self {
            nodes: vec![Arc::new(Node::new(start.clone(), 0, None, Way::at(&start)))],
            rows: row.into(),
            visits: vec![0],
            descendants: BTreeMap::new(),
            depth_max: policy.recursion_depth_max,
            redundancy_ceiling: policy.redundancy_ceiling,
        }
    }

    pub fn nodes(&self) -> &[Arc<Node>] {
        &self.nodes
    }

    pub fn rows(&self) -> &[u8] {
        &self.rows
    }

    pub fn row(&self, number: usize) -> &[u8] {
        let len = self.rows.len() / self.nodes.len();
        &self.rows[number * len..][..len]
    }

    pub fn push(&mut self, node: Arc<Node>, row: &[u8]) {
        if let Some(family) = &node.family {
            *self.descendants.entry(family.clone()).or_default() += 1;
        }
        self.nodes.push(node);
        self.rows.extend(row);
        self.visits.push(0);
    }

    /// Returns whether a search for new game states may keep another state that is reached from
    /// this one, given its limits on the depth of its tree of states and on the share of any one
    /// branch. The start state may always have such a child.
    pub fn may_have_child(&self, number: usize) -> bool {
        let node = &self.nodes[number];
        let exceeds_ceiling = |(ceiling, family): (f64, &str)| {
            let descendants = self.descendants.get(family).unwrap_or(&0) + 1;
            // `nodes.len()` counts the start state but not the child, so it equals the number of
            // accepted states once the child is added.
            descendants as f64 / self.nodes.len() as f64 > ceiling
        };
        self.depth_max.is_none_or(|most| node.depth < most)
            && !self.redundancy_ceiling.zip(node.family_of_children()).is_some_and(exceeds_ceiling)
    }

    /// Picks at random the numbers of `count` of a search's saved states to restore envs from, and
    /// counts a visit to each. A state's weight is 1 / (visits + 8)², so new states catch up, and
    /// none that the search's limits allow it to play on from is ever given up.
    pub fn sample_parents(&mut self, count: usize, rng: &mut Rng) -> Vec<usize> {
        let mut total = 0;
        let ends = Vec::from_iter(self.visits.iter().enumerate().map(|(number, visits)| {
            if self.may_have_child(number) {
                total += ((1 << 40) / (visits + 8).saturating_pow(2)).max(1);
            }
            total
        }));
        let draw = |_| {
            let point = rng.below(total);
            let number = ends.partition_point(|&end| end <= point);
            self.visits[number] += 1;
            number
        };
        (0..count).map(draw).collect()
    }
}
