//! All that the command asks of the operating system beyond what `std` does everywhere.

mod held;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

pub use held::SignalsHeld;
pub use platform::{Identity, hand_over, identity};
pub(crate) use platform::{
    STOP_SIGNALS, WRITE_SIGNALS, change_time, create_private_folder, end_with_parent, file_number, is_private,
    on_stop_signals, output_builder, terminate, total_memory,
};
