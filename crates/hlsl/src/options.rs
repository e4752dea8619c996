//! What the user can ask of the front end.

use spirefly_target::{Environment, Profile, ShaderModel, Stage};

/// The year in `-HV`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum LanguageVersion {
    V2016,
    V2017,
    V2018,
    #[default]
    V2021,
    V202x,
}

/// How members are placed in buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BufferLayout {
    /// `std140` and `std430`, but with vectors packed as in Direct3D.
    #[default]
    Relaxed,
    DirectX,
    OpenGl,
    Scalar,
}

/// The letter of a `register`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterClass {
    /// `b`
    ConstantBuffer,
    /// `t`
    ShaderResource,
    /// `s`
    Sampler,
    /// `u`
    UnorderedAccess,
}

impl RegisterClass {
    pub fn from_letter(letter: u8) -> Option<RegisterClass> {
        use RegisterClass::*;
        [ConstantBuffer, ShaderResource, Sampler, UnorderedAccess].into_iter().find(|class| class.letter() == letter)
    }

    pub fn letter(self) -> u8 {
        b"btsu"[self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterShift {
    pub class: RegisterClass,
    pub shift: u32,
    /// `None` for every space.
    pub space: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterBinding {
    pub class: RegisterClass,
    pub number: u32,
    pub space: u32,
    pub binding: Binding,
}

#[derive(Clone, Debug, Default)]
pub struct BindingOptions {
    pub shifts: Vec<RegisterShift>,
    /// Shift resources that have no `register` too.
    pub shift_automatic: bool,
    /// If there are any, every resource needs one.
    pub registers: Vec<RegisterBinding>,
    pub default_set: u32,
    pub globals: Option<Binding>,
    pub resource_heap: Option<Binding>,
    pub sampler_heap: Option<Binding>,
    pub counter_heap: Option<Binding>,
    /// Give each element of a resource array a variable and a binding of its own.
    pub flatten_arrays: bool,
}

/// What happens to denormal 32-bit floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Denormals {
    #[default]
    Any,
    Preserve,
    Flush,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub profile: Profile,
    pub environment: Environment,
    pub entry_point: String,
    /// The entry point's name in the module, if not its name in the source.
    pub entry_point_alias: Option<String>,
    pub language: LanguageVersion,

    /// Names, with any parameters, and their replacements.
    pub defines: Vec<(String, String)>,
    /// The macros that name the compiler and its target; `None` for DXC's.
    pub target_macros: Option<Vec<(String, String)>>,
    pub include_folders: Vec<String>,
    pub forced_includes: Vec<String>,
    pub legacy_macro_expansion: bool,
    pub ignore_line_directives: bool,
    /// Global variables that are not `static` may be assigned to, as in FXC.
    pub writable_uniforms: bool,

    pub native_16_bit_types: bool,
    pub row_major_by_default: bool,
    pub layout: BufferLayout,
    /// Byte-address buffers hold matrices row by row, whatever their declaration says.
    pub legacy_buffer_matrix_order: bool,
    pub bindings: BindingOptions,
    pub unknown_image_formats: bool,

    pub invert_y: bool,
    pub reciprocal_position_w: bool,
    pub subtract_base_instance: bool,
    pub subtract_base_vertex: bool,
    pub alphabetical_locations: bool,
    pub pack_locations: bool,

    /// The SPIR-V extensions that may be used; empty for the usual ones.
    pub extensions: Vec<String>,
    /// Record semantics and HLSL types as decorations.
    pub reflect: bool,
    pub ieee_strict: bool,
    pub finite_math_only: bool,
    pub denormals: Denormals,
    pub maximal_reconvergence: bool,
    /// Give each named variable memory, as a debugger and the choice of inputs to preserve expect. `spirefly-shader` decides
    /// this from its own options.
    pub keep_variables: bool,
}

impl Options {
    pub fn new(profile: Profile) -> Options {
        Options {
            profile,
            environment: Environment::default(),
            entry_point: "main".into(),
            entry_point_alias: None,
            language: LanguageVersion::default(),
            defines: Vec::new(),
            target_macros: None,
            include_folders: Vec::new(),
            forced_includes: Vec::new(),
            legacy_macro_expansion: false,
            ignore_line_directives: false,
            writable_uniforms: false,
            native_16_bit_types: false,
            row_major_by_default: false,
            layout: BufferLayout::default(),
            legacy_buffer_matrix_order: false,
            bindings: BindingOptions::default(),
            unknown_image_formats: false,
            invert_y: false,
            reciprocal_position_w: false,
            subtract_base_instance: false,
            subtract_base_vertex: false,
            alphabetical_locations: false,
            pack_locations: false,
            extensions: Vec::new(),
            reflect: false,
            ieee_strict: false,
            finite_math_only: false,
            denormals: Denormals::default(),
            maximal_reconvergence: false,
            keep_variables: false,
        }
    }

    /// For an extension that is allowed unless `-fspv-extension` leaves it out.
    pub(crate) fn allows_extension(&self, extension: &str) -> bool {
        self.extensions.is_empty()
            || self.names_extension(extension)
            || (extension.starts_with("SPV_KHR_") && self.names_extension("KHR"))
    }

    pub(crate) fn names_extension(&self, extension: &str) -> bool {
        self.extensions.iter().any(|name| name == extension)
    }
}

impl Default for Options {
    fn default() -> Options {
        Options::new(Profile { stage: Stage::Library, model: ShaderModel::new(6, 3) })
    }
}
