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
    /// The number of generations from the start state, whose depth is 0.
    pub depth: u32,
    /// The id of the node's first-generation ancestor, if the node is of a later generation.
    pub family: Option<String>,
    /// The buttons and steps that lead from the start state to this state.
    pub steps: Vec<(Buttons, Step)>,
    id: String,
}

impl Node {
    pub fn new(
        state: State,
        depth: u32,
        family: Option<String>,
        steps: Vec<(Buttons, Step)>,
    ) -> Self {
        Self { id: Sha256::of(state.as_bytes()).to_string(), state, depth, family, steps }
    }

    /// Returns the SHA-256 of the file of this state in a search's archive.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn child(&self, state: State, pressed: &[Buttons], step: Step) -> Self {
        let steps =
            self.steps.iter().copied().chain(pressed.iter().map(|&buttons| (buttons, step)));
        Self::new(state, self.depth + 1, self.family_of_children().map(Into::into), steps.collect())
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
            nodes: vec![Arc::new(Node::new(start, 0, None, Vec::new()))],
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

    pub fn push(&mut self, node: Arc<Node>, row: &[u8]) {
        if let Some(family) = &node.family {
            *self.descendants.entry(family.clone()).or_default() += 1;
        }
        self.nodes.push(node);
        self.rows.extend(row);
        self.visits.push(0);
    }

    /// Returns whether the policy's limits allow a child of this node. The start state may always
    /// have one.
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

    /// Draws `count` nodes to restore envs from, and counts a visit to each. A node's weight is the
    /// inverse square of its visits plus 8, so new nodes catch up, and no node that may have a
    /// child is ever given up.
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
