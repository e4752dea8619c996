//! Seeded edits to the cases, as a person in the middle of typing makes them. None may crash the compiler.

use libtest_mimic::{Failed, Trial};
use spirefly_shader::command::Invocation;
use spirefly_shader::{NoFiles, Source};

use crate::cases::{self, Case};

const MUTANTS: u64 = 3000;

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("mutants", || {
        let mut cases = cases::all();
        cases.retain(|case| !case.flags.contains("--target"));
        (0..MUTANTS).try_for_each(|seed| check(&cases, &mut fastrand::Rng::with_seed(seed)))
    })]
}

/// Words and single signs, without the comments.
fn pieces(text: &str) -> Vec<&str> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut pieces = Vec::new();
    for mut line in text.lines().map(|line| line.split("//").next().unwrap_or_default()) {
        while !line.is_empty() {
            let piece;
            (piece, line) = line.split_at(
                line.find(|letter| !is_in_word(letter)).unwrap_or(line.len()).max(line.ceil_char_boundary(1)),
            );
            pieces.push(piece);
        }
        pieces.push("\n");
    }
    pieces
}

fn check(cases: &[Case], random: &mut fastrand::Rng) -> Result<(), Failed> {
    let [case, donor] = [(); 2].map(|()| &cases[random.usize(..cases.len())]);
    let (mut text, donor) = (pieces(&case.text), pieces(&donor.text));
    for _ in 0..random.usize(1..4) {
        let (at, from) = (random.usize(..=text.len()), random.usize(..donor.len()));
        let (removed, added) = (random.usize(..3), random.usize(..6));
        text.splice(at..text.len().min(at + removed), donor[from..].iter().copied().take(added));
    }
    let arguments: Vec<_> = case.flags.split_whitespace().chain(["-spirv"]).map(String::from).collect();
    let text = text.concat();
    let outcome = Invocation::from_dxc(&arguments)?.run(Source::new("mutant.hlsl", text.as_str()), &NoFiles);
    outcome.map(drop).map_err(|crash| format!("{crash}\n{}\n{text}", case.flags).into())
}
