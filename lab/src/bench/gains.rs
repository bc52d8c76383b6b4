//! `cargo lab bench --gains`: the runtime against copies of itself that each lack one fast path.

use std::io::Write;

use anyhow::{Context, Result};

use super::contender::Contender::{Baseline, Netpoller};
use super::measure::Rig;
use super::results::Row;
use super::rounds::{Limit, interleave};
use super::workload::Workload;
use super::{baseline, fast_paths, tables};
use crate::{Lab, output};

pub fn main(
    lab: &Lab,
    rig: &Rig,
    limit: Limit,
    is_wanted: impl Fn(&Workload) -> bool,
) -> Result<()> {
    let whole = Netpoller.build(lab)?;
    let out = &mut output::stdout();
    writeln!(out, "{:36}  {:18}  With it, over without", "Fast path", "Workload")?;
    for path in fast_paths::ALL {
        let mut rows = Vec::new();
        for &(name, procs) in path.shows_in {
            let workload = Workload::lookup(name)?;
            if is_wanted(workload) {
                rig.can_run(workload)?;
                rows.push(Row::new(workload, procs, &[Netpoller, Baseline]));
            }
        }
        if rows.is_empty() {
            continue;
        }
        let without = baseline::edited(lab, path.file, |text| path.remove_from(text))?;
        interleave(rig, &[whole.clone(), without], &mut rows, limit);
        for row in rows {
            let failure = || row.cells.iter().filter_map(|it| it.failure.clone()).collect();
            let ratio = row.ratio(Baseline).with_context::<String, _>(failure)?;
            let name = format!("{}, {} P", row.workload.name, row.procs);
            writeln!(out, "{:36}  {name:18}  {}", path.name, tables::with_interval(ratio))?;
        }
    }
    Ok(())
}
