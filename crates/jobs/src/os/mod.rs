//! All that the command asks of the operating system beyond what `std` does everywhere.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod signals;

pub use platform::{Identity, hand_over, identity};
pub(crate) use platform::{
    change_time, end_with_parent, file_number, is_private, output_builder, private_folder_builder, terminate,
    total_memory,
};
pub(crate) use signals::{die_of, on_stop_signals};
