//! Developer commands: `cargo xtask --help` lists them.

mod bench;
mod compare;
mod cross;
mod fuzz;
mod hip_bench;
mod jobs;
mod order_code;
mod outputs;
mod packages;
mod parallel;
mod pipeline;
mod programs;
mod release;
mod suite;
mod test;
mod tools;
mod validator;
mod vulkan;
mod words;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Tests and benchmarks for spirefly")]
enum Task {
    /// Install what the tests lack, then run them all
    Test,
    /// Install what the tests lack, and print the PATH that finds it
    Setup,
    /// Run every .test and .yaml file under a folder on the Vulkan device
    RunSuite(suite::Options),
    /// Run generated programs, and reduce those that go wrong
    Programs(programs::Options),
    /// Fuzz one of the parsers
    Fuzz(fuzz::Options),
    /// Run real shaders as spirefly and DXC compile them, and compare the results
    Compare(compare::Options),
    /// Time the shader compiler beside its peers
    Bench(bench::Options),
    /// Time HIP builds beside clang's, and compare their device code
    BenchHip(hip_bench::Options),
    /// Write the order in which a release build is linked, from what shader compiles run
    OrderCode(order_code::Options),
    /// Hold reflection, listings and debug info against the Khronos tools
    CheckOutputs(outputs::Options),
    /// Type-check the command and the libraries for another platform
    CheckPlatform {
        #[arg(default_value = cross::WINDOWS)]
        target: String,
    },
    /// Install from an archive and with Cargo, and run the examples of the docs
    CheckInstall(release::check::Options),
    /// Build the playground page
    Playground(cross::PlaygroundOptions),
    /// Make the release archive
    Dist,
    /// Run the pipelines that arrive on standard input
    #[command(hide = true)]
    Worker { loader: Option<PathBuf> },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Test => test::run(),
        Task::Setup => tools::Tools::install_all().map(|tools| println!("{}", tools.path().display())),
        Task::RunSuite(options) => suite::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::BenchHip(options) => hip_bench::run(&options),
        Task::OrderCode(options) => order_code::run(&options),
        Task::Compare(options) => compare::run(&options),
        Task::Programs(options) => programs::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::CheckOutputs(options) => outputs::run(&options),
        Task::CheckPlatform { target } => cross::check(&target),
        Task::CheckInstall(options) => release::check::run(&options),
        Task::Playground(options) => cross::playground(&options),
        Task::Dist => release::dist("release").map(|archive| println!("{}", archive.display())),
        Task::Worker { loader } => worker::serve(loader.as_deref()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
