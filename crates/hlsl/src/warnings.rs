//! The kinds of warning, under DXC's `-W` names and with its defaults.

use spirefly_diagnostics::Warning;

pub const AMBIGUOUS_LITERAL_SHIFT: Warning = Warning::on("ambig-lit-shift");
pub const CONVERSION: Warning = Warning::on("conversion");
pub const EFFECTS_SYNTAX: Warning = Warning::on("effects-syntax");
pub const EXTRA_TOKENS: Warning = Warning::on("extra-tokens");
pub const FOR_REDEFINITION: Warning = Warning::on("for-redefinition");
pub const IGNORED_ATTRIBUTES: Warning = Warning::on("ignored-attributes");
pub const INVALID_BUILT_IN: Warning = Warning::on("invalid-builtin");
/// DXC's validator refuses this, unless `-Vd` turns it off.
pub const LINKAGE: Warning = Warning::error("linkage");
pub const LITERAL_CONVERSION: Warning = Warning::on("literal-conversion");
pub const MACRO_REDEFINED: Warning = Warning::on("macro-redefined");
pub const PRAGMA_MESSAGES: Warning = Warning::on("#pragma-messages");
pub const RETURN_TYPE: Warning = Warning::error("return-type");
/// DXC's validator refuses this, unless `-Vd` turns it off.
pub const STRADDLE: Warning = Warning::error("straddle");
pub const UNINITIALIZED_OUTPUT: Warning = Warning::off("parameter-usage");
pub const UNKNOWN_ATTRIBUTES: Warning = Warning::on("unknown-attributes");
pub const USER_WARNINGS: Warning = Warning::on("#warnings");
pub const VULKAN_IGNORED: Warning = Warning::on("vk-ignored-features");
