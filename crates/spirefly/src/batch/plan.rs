//! A batch file to jobs: one for each permutation of each line.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::error::Error;
use std::path::{Component, Path, PathBuf};

use spirefly_jobs::cache::{Digest, Key};
use spirefly_shader::Files;
use spirefly_shader::command::{Destination, Invocation};

use crate::response;

const MOST_PERMUTATIONS: usize = 1 << 20;

#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    /// An error for each line that makes no sense. The other lines still run.
    pub complaints: Vec<String>,
}

pub struct Job {
    /// `FILE:LINE`.
    pub origin: String,
    /// ` with A=0 B=1`, or nothing.
    pub choices: String,
    pub invocation: Invocation,
    pub outputs: Vec<String>,
    /// Stands for the arguments.
    pub key: Digest,
}

/// A macro with a list of values.
#[derive(Debug, PartialEq)]
struct Axis<'a> {
    /// The word that defines it, and that word's text before the list.
    word: usize,
    prefix: &'a str,
    name: &'a str,
    values: Vec<&'a str>,
}

pub fn read(path: &str, files: &dyn Files) -> Plan {
    let text = match files
        .read(path)
        .map_err(|error| error.0)
        .and_then(|found| found.ok_or_else(|| format!("there is no file `{path}`")))
    {
        Ok(source) => source.text,
        Err(error) => return Plan { jobs: Vec::new(), complaints: vec![format!("spirefly: error: {error}")] },
    };
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let lines = lines.map(|(number, line)| (format!("{path}:{number}"), line));
    let lines: Vec<_> = lines.map(|(origin, line)| (jobs_of_line(&origin, line, files), origin)).collect();

    // What each path is used for already.
    let sources =
        lines.iter().flat_map(|(jobs, _)| jobs.iter().flatten()).filter_map(|job| job.invocation.input.as_deref());
    let mut taken: HashMap<_, _> = sources.chain([path]).map(|input| (tidy(input), "an input".to_owned())).collect();
    let mut plan = Plan::default();
    for (jobs, origin) in lines {
        match jobs.and_then(|jobs| claim_outputs(&jobs, &mut taken).map(|()| jobs)) {
            Ok(jobs) => plan.jobs.extend(jobs),
            Err(error) => plan.complaints.push(format!("{origin}: error: {error}")),
        }
    }
    plan
}

fn claim_outputs(jobs: &[Job], taken: &mut HashMap<PathBuf, String>) -> Result<(), Box<dyn Error>> {
    for (job, output) in jobs.iter().flat_map(|job| job.outputs.iter().map(move |output| (job, output))) {
        match taken.entry(tidy(output)) {
            Entry::Vacant(entry) => entry.insert(format!("the output of {}{}", job.origin, job.choices)),
            Entry::Occupied(entry) => {
                let hint = if job.choices.is_empty() { "" } else { "; give each permutation its own path with {NAME}" };
                return Err(format!("`{output}` is already {}{hint}", entry.get()).into());
            }
        };
    }
    Ok(())
}

fn tidy(path: &str) -> PathBuf {
    Path::new(path).components().filter(|component| *component != Component::CurDir).collect()
}

fn jobs_of_line(origin: &str, line: &str, files: &dyn Files) -> Result<Vec<Job>, Box<dyn Error>> {
    let mut words = response::split_gnu(line);
    let is_program = |word: &String| ["dxc", "dxc.exe", "spirefly"].iter().any(|name| Path::new(word).ends_with(name));
    words.drain(..usize::from(words.first().is_some_and(is_program)));
    // Read here too, so that they are watched.
    words.iter().filter_map(|word| word.strip_prefix('@')).for_each(|path| drop(files.read(path)));
    let words = response::expand(words)?;

    let axes = axes(&words);
    let count = axes.iter().try_fold(1, |count: usize, axis| count.checked_mul(axis.values.len()));
    let count = count.filter(|count| *count <= MOST_PERMUTATIONS);
    let count = count.ok_or_else(|| format!("the line has more than {MOST_PERMUTATIONS} permutations"))?;
    (0..count)
        .map(|number| permutation(&words, &axes, number))
        .map(|(arguments, choices)| job(origin, &arguments, choices))
        .collect()
}

fn axes(words: &[String]) -> Vec<Axis<'_>> {
    let axis = |(word, text): (usize, &'_ String)| -> Option<_> { Some((word, text.strip_suffix('}')?.find("={")?)) };
    let mut axes = Vec::new();
    for (word, equals) in words.iter().enumerate().filter_map(axis) {
        let (text, follows_flag) = (&words[word], word > 0 && matches!(&*words[word - 1], "-D" | "/D"));
        let head = &text[..equals];
        let name = if follows_flag { Some(head) } else { head.strip_prefix("-D").or_else(|| head.strip_prefix("/D")) };
        let values = text[equals + 2..text.len() - 1].split(',').map(str::trim).collect();
        axes.extend(name.map(|name| Axis { word, prefix: &text[..=equals], name: name.trim(), values }));
    }
    axes
}

/// The arguments of one permutation, and its choices in words. The last macro changes fastest.
fn permutation(words: &[String], axes: &[Axis], mut number: usize) -> (Vec<String>, String) {
    let (mut arguments, mut choices) = (words.to_vec(), String::new());
    for axis in axes.iter().rev() {
        let value = axis.values[number % axis.values.len()];
        number /= axis.values.len();
        arguments[axis.word] = [axis.prefix, value].concat();
        let placeholder = format!("{{{}}}", axis.name);
        for argument in arguments.iter_mut().filter(|argument| argument.contains('{')) {
            *argument = argument.replace(&placeholder, value);
        }
        choices = format!(" {}={value}{choices}", axis.name);
    }
    (arguments, if axes.is_empty() { choices } else { format!(" with{choices}") })
}

fn job(origin: &str, arguments: &[String], choices: String) -> Result<Job, Box<dyn Error>> {
    let invocation = Invocation::from_dxc(arguments)?;
    let path = |destination: &Destination| match destination {
        Destination::File(path) => Some(path.clone()),
        Destination::StandardOutput => None,
    };
    let outputs = invocation.destinations().map(path).collect::<Option<Vec<_>>>().filter(|outputs| !outputs.is_empty());
    let outputs = outputs.ok_or("each line of a batch must write its output to a file, as with -Fo")?;
    Ok(Job {
        origin: origin.to_owned(),
        choices,
        invocation,
        outputs,
        key: Key::new("job").with_all(arguments).finish(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_define_makes_permutations() {
        let words = response::split_gnu(r#"-D A={0,1} "/DB={x, y,}" -I C={2,3} -DD=4 -Fo {A}/{B}{D}.spv"#);
        let axes = axes(&words);
        assert_eq!(axes.iter().map(|axis| axis.values.len()).collect::<Vec<_>>(), [2, 3]);
        let (arguments, choices) = permutation(&words, &axes, 4);
        assert_eq!(arguments.join(" "), "-D A=1 /DB=y -I C={2,3} -DD=4 -Fo 1/y{D}.spv");
        assert_eq!(choices, " with A=1 B=y");
    }
}
