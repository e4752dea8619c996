//! Whether two runs left the same values.

use std::collections::BTreeMap;
use std::fmt;

use crate::pipeline::Readback;

pub const DIFFERENT: &str = "different";
pub const COLUMNS: &[&str] = &["wrote nothing", "not run", "same bits", "close", "racy", DIFFERENT];

/// How far apart two floats may be, as a part of their size or of 1.
const TOLERANCE: f32 = 1e-3;
/// A word that reads as a smaller float than this may be an integer, so it is not close to 0.
const SMALLEST_FLOAT: f32 = 1e-30;

/// In the order of the columns, where a later one outweighs an earlier one.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Idle,
    NotRun(String),
    Same,
    Close,
    /// DXC's module differs from itself.
    Racy,
    Different(String),
}

impl Verdict {
    pub fn of(before: &BTreeMap<String, Vec<u8>>, ours: &Readback, theirs: &Readback) -> Verdict {
        let of_buffer = |name: &String| {
            let [ours, theirs] = [ours, theirs].map(|run| run.buffers[name].elements.concat());
            Verdict::of_bytes(name, &before[name], &ours, &theirs)
        };
        theirs.buffers.keys().map(of_buffer).max().unwrap_or(Verdict::Idle)
    }

    fn of_bytes(name: &str, before: &[u8], ours: &[u8], theirs: &[u8]) -> Verdict {
        if ours == theirs {
            return if ours == before { Verdict::Idle } else { Verdict::Same };
        }
        let words = |bytes: &[u8]| Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
        let pairs = words(ours).into_iter().zip(words(theirs)).enumerate();
        let apart: Vec<_> = pairs.filter(|&(_, (ours, theirs))| !are_close(ours, theirs)).collect();
        let Some(&(at, (ours, theirs))) = apart.first() else { return Verdict::Close };
        let [ours, theirs] = [ours, theirs].map(|word| format!("{word:#x} ({:e})", f32::from_bits(word)));
        let (count, all) = (apart.len(), before.len() / 4);
        Verdict::Different(format!("{count} of {all} words of {name}; word {at} is {ours} where DXC's is {theirs}"))
    }

    pub fn column(&self) -> &'static str {
        COLUMNS[match self {
            Verdict::Idle => 0,
            Verdict::NotRun(_) => 1,
            Verdict::Same => 2,
            Verdict::Close => 3,
            Verdict::Racy => 4,
            Verdict::Different(_) => 5,
        }]
    }

    pub fn is_different(&self) -> bool {
        matches!(self, Verdict::Different(_))
    }

    pub fn is_worth_a_look(&self) -> bool {
        matches!(self, Verdict::NotRun(_) | Verdict::Racy | Verdict::Different(_))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Verdict::NotRun(cause) | Verdict::Different(cause) => write!(out, "{}: {cause}", self.column()),
            _ => out.write_str(self.column()),
        }
    }
}

fn are_close(one: u32, other: u32) -> bool {
    let [a, b] = [one, other].map(f32::from_bits);
    let is_float = |it: f32| it == 0.0 || (SMALLEST_FLOAT..=f32::MAX).contains(&it.abs());
    one == other
        || (a.is_nan() && b.is_nan() && [one, other].iter().all(|word| word << 10 == 0))
        || (a.is_normal() && b.is_normal() && (a - b).abs() <= TOLERANCE * a.abs())
        || (is_float(a) && is_float(b) && (a - b).abs() <= TOLERANCE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_may_round_apart_and_integers_may_not() {
        let column = |ours: u32, theirs: u32| {
            Verdict::of_bytes("out", &[0; 4], &ours.to_le_bytes(), &theirs.to_le_bytes()).column()
        };
        assert_eq!(column(0, 0), "wrote nothing");
        assert_eq!(column(7, 7), "same bits");
        assert_eq!(column(0.3f32.to_bits(), 0.3001f32.to_bits()), "close");
        assert_eq!(column(3.0e-34f32.to_bits(), 3.0001e-34f32.to_bits()), "close");
        assert_eq!(column(0x7fc0_0000, 0xffc0_0000), "close");
        for (ours, theirs) in
            [(7, 8), (0, 1), (0, 1 << 24), (-1i32 as u32, -2i32 as u32), (0.3f32.to_bits(), 0.31f32.to_bits())]
        {
            assert_eq!(column(ours, theirs), DIFFERENT);
        }
    }
}
