//! Grows a generated shader tenfold in one dimension at a time, to find work that is worse than linear.

use std::path::Path;

use anyhow::{Context, Result};

use super::compilers::{Compiler, Cost};
use super::print_heading;
use crate::jobs::Job;

/// A shader's text in three parts. In the repeated ones, `@` stands for the repeat's number, and in all `#N` for the count.
struct Dimension {
    name: &'static str,
    /// The smaller count: large enough that starting the process is a small part of its time.
    count: usize,
    declarations: Part,
    statements: Part,
    /// The content of each `@.h`.
    header: Option<&'static str>,
}

/// Text before the repeats, the repeated text, and text after them.
type Part = [&'static str; 3];

const NOTHING: Part = ["", "", ""];
const CALLS: Part = ["", "x = f@(x);\n", ""];
const FUNCTION: &str = "uint f@(uint x) { if (x > @) return x * 3 + data[@]; return x ^ @; }\n";

const DIMENSIONS: &[Dimension] = &[
    Dimension {
        name: "statements",
        count: 2000,
        declarations: NOTHING,
        statements: ["", "uint v@ = x * 5 + data[@]; if (v@ & 4) x += v@; else data[@] = x;\n", ""],
        header: None,
    },
    Dimension { name: "functions", count: 1000, declarations: ["", FUNCTION, ""], statements: CALLS, header: None },
    Dimension {
        name: "unrolled trips",
        count: 1000,
        declarations: NOTHING,
        statements: [
            "[unroll(#N)] for (uint i = 0; i < #N; ++i) { x = x * 5 + data[i]; if (i % 3) data[i] = x; }",
            "",
            "",
        ],
        header: None,
    },
    Dimension {
        name: "macro uses",
        count: 2000,
        declarations: ["#define MIX(a, b) ((a) * 31 + (b))\n#define STEP(n) x = MIX(MIX(x, n##u), data[n]);\n", "", ""],
        statements: ["", "STEP(@)\n", ""],
        header: None,
    },
    Dimension {
        name: "includes",
        count: 500,
        declarations: ["", "#include \"@.h\"\n#include \"1.h\"\n", ""],
        statements: CALLS,
        header: Some(FUNCTION),
    },
    Dimension {
        name: "template instances",
        count: 1000,
        declarations: [
            "template <uint N> struct Step { static uint run(uint x) { return x * N + data[N]; } };\n",
            "",
            "",
        ],
        statements: ["", "x = Step<@>::run(x);\n", ""],
        header: None,
    },
    Dimension {
        name: "array elements",
        count: 5000,
        declarations: ["static const uint table[] = {", "@ * 7, ", "};\n"],
        statements: ["uint local[#N] = {", "x + @, ", "};\nx = table[x % #N] + local[data[1] % #N];"],
        header: None,
    },
];

/// The two sizes take turns, so that a noisy moment falls on both alike. The fastest run of each counts.
const TURNS: usize = 5;

pub fn report(ours: &Compiler) -> Result<()> {
    print_heading("Ten times the input", &["input", "count", "CPU", "CPU at ten times", "time", "memory"]);
    for dimension @ Dimension { name, count, .. } in DIMENSIONS {
        let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
        let jobs = [dimension.generate(*count, folders[0].path())?, dimension.generate(10 * count, folders[1].path())?];
        let mut costs: [Vec<Cost>; 2] = Default::default();
        for (size, job) in jobs.iter().enumerate().cycle().take(2 * TURNS) {
            costs[size].push(ours.measure(job, 2)?.with_context(|| format!("spirefly refuses {name}: {job}"))?);
        }
        let fastest = |costs: Vec<Cost>| costs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let [small, large] = costs.map(|costs| fastest(costs).expect("there are turns"));
        let (time, memory) = (large.seconds / small.seconds, large.peak_kilobytes / small.peak_kilobytes);
        let (small, large) = (1e3 * small.seconds, 1e3 * large.seconds);
        println!("| {name} | {count} | {small:.1} ms | {large:.1} ms | {time:.1}x | {memory:.1}x |");
    }
    Ok(())
}

impl Dimension {
    fn generate(&self, count: usize, folder: &Path) -> Result<Job> {
        let numbered = |text: &str, number: usize| text.replace('@', &number.to_string());
        let expand = |[before, repeated, after]: Part| {
            let repeats: String = (1..=count).map(|number| numbered(repeated, number)).collect();
            [before, &repeats, after].concat().replace("#N", &count.to_string())
        };
        if let Some(header) = self.header {
            for number in 1..=count {
                std::fs::write(
                    folder.join(format!("{number}.h")),
                    format!("#pragma once\n{}", numbered(header, number)),
                )?;
            }
        }
        let (declarations, statements) = (expand(self.declarations), expand(self.statements));
        let main = format!("[numthreads(1, 1, 1)] void main() {{\nuint x = data[0];\n{statements}\ndata[0] = x;\n}}\n");
        let path = folder.join("grown.comp");
        std::fs::write(&path, format!("RWStructuredBuffer<uint> data;\n{declarations}{main}"))?;
        Job::for_file(&path).context("the name gives the stage")
    }
}
