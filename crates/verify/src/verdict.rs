//! The outcome of a lockstep run.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use swarmboy::image::Image;
use swarmboy::{Region, Registers};

use crate::text::Text;
use crate::{Aspect, Difference, Instruction, Lockstep};

/// The outcome of a lockstep run: what was compared, and whether the two emulators agreed. A
/// verdict serialises as a stored run's `validation.json`.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    passed: bool,
    pub(crate) ref_backend: String,
    pub(crate) dut_backend: String,
    compared: Vec<Aspect>,
    regions: Vec<Text<Region>>,
    sample: Vec<usize>,
    steps: u64,
    comparisons: u64,
    mismatch: Option<Mismatch>,
    #[serde(skip)]
    pub(crate) evidence: Option<Evidence>,
    #[serde(skip)]
    pub(crate) lockstep: Lockstep,
    #[serde(skip)]
    pub(crate) provenance: BTreeMap<String, String>,
}

/// The first comparison of a lockstep run in which the two emulators differed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// The step after which the emulators differed, counted from 1. Step 0 is the boot ROM and the
    /// script.
    pub step: u64,
    /// The index of the env that differed, in the batch under test.
    pub env: usize,
    /// The last step after which a comparison agreed, or `None` if the first comparison failed.
    pub last_equal_step: Option<u64>,
    /// The values that differ between the two emulators.
    pub differences: Vec<Difference>,
    /// The instruction at which the two emulators diverge. It is absent if one of them is not a
    /// Swarmboy backend, or if no instruction is to blame, as when only their pictures differ.
    pub instruction: Option<Instruction>,
}

/// The state of both emulators at a lockstep run's mismatch: first the reference's env, then the
/// env under test.
pub type Evidence = [Side; 2];

#[derive(Clone, Debug)]
pub struct Side {
    pub registers: Registers,
    pub clocks: u64,
    pub memory: Vec<(Region, Vec<u8>)>,
    pub screen: Image,
    pub state: Option<Vec<u8>>,
}

impl Verdict {
    pub(crate) fn new(
        lockstep: Lockstep,
        [ref_backend, dut_backend]: [String; 2],
        comparisons: u64,
        mismatch: Option<(Mismatch, Evidence)>,
        provenance: BTreeMap<String, String>,
    ) -> Self {
        let ((mismatch, evidence), settings) = (mismatch.unzip(), &lockstep.settings);
        Self {
            passed: mismatch.is_none(),
            ref_backend,
            dut_backend,
            compared: settings.compare.clone(),
            regions: settings.regions.clone(),
            sample: settings.sample.clone(),
            steps: mismatch.as_ref().map_or(settings.steps, |mismatch| mismatch.step),
            comparisons,
            mismatch,
            evidence,
            lockstep,
            provenance,
        }
    }

    /// Returns whether the two emulators agreed in every comparison.
    pub fn passed(&self) -> bool {
        self.passed
    }

    /// Returns the first comparison that failed, or `None` if the run passed.
    pub fn mismatch(&self) -> Option<&Mismatch> {
        self.mismatch.as_ref()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ref_backend, dut_backend, steps, comparisons, .. } = self;
        match &self.mismatch {
            None => writeln!(f, "PASS: {dut_backend} equals {ref_backend} for {steps} steps")?,
            Some(mismatch) => {
                write!(f, "MISMATCH: {dut_backend} differs from {ref_backend} {mismatch}")?
            }
        }
        let compared = self.compared.iter().map(|aspect| match aspect {
            Aspect::Registers => "registers and flags".into(),
            Aspect::Memory => {
                format!("memory {}", list(self.regions.iter().map(|region| region.0), " "))
            }
            other => other.to_string(),
        });
        let (sample, envs) = (list(&self.sample, ", "), self.lockstep.settings.envs);
        writeln!(
            f,
            "compared {}: {comparisons} times, in env {sample} of {envs}",
            list(compared, ", ")
        )
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "after step {}, in env {}", self.step, self.env)?;
        self.differences.iter().try_for_each(|difference| writeln!(f, "  {difference}"))?;
        match &self.instruction {
            Some(instruction) => write!(f, "{instruction}"),
            None => Ok(()),
        }
    }
}

fn list(items: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
