//! The real DXC that `SPIREFLY_DXC` names, for whatever concerns DXIL.

use std::env;
use std::path::Path;
use std::sync::OnceLock;

use libloading::{Library, library_filename};
use spirefly_shader::command::REAL_DXC;

use crate::abi::{Guid, Hresult};
use crate::com::Ref;

type CreateInstance = unsafe extern "system" fn(*const Guid, *const Guid, *mut Option<Ref>) -> Hresult;

/// `None` if the variable is not set. The error is a sentence for the user.
pub fn create(class: &Guid, id: &Guid) -> Option<Result<Ref, String>> {
    // Its objects may outlive any of ours, so it is never unloaded.
    static LOADED: OnceLock<Result<(Library, CreateInstance), String>> = OnceLock::new();
    let named = env::var_os(REAL_DXC).filter(|path| !path.is_empty())?;
    let made =
        LOADED.get_or_init(|| load(Path::new(&named))).as_ref().map_err(String::clone).and_then(|(_, create)| {
            let mut object = None;
            // SAFETY: this is `DxcCreateInstance`.
            let status = unsafe { create(class, id, &raw mut object) };
            object.ok_or_else(|| format!("it answered {:#x}", status.0))
        });
    Some(made.map_err(|reason| format!("cannot use the DXC that {REAL_DXC} names, `{}`: {reason}", named.display())))
}

/// The variable names the program, as it must for the command. Its library lies beside it or in `../lib`.
fn load(named: &Path) -> Result<(Library, CreateInstance), String> {
    let program = which::which(named).map_err(|error| error.to_string())?;
    let (program, name) = (program.canonicalize().unwrap_or(program), library_filename("dxcompiler"));
    let places = [".", "../lib", "../lib64"].map(|folder| program.with_file_name(folder).join(&name));
    let path = places.iter().find(|path| path.is_file());
    let path = path.ok_or_else(|| format!("there is no {} beside it or in ../lib", name.display()))?;
    // SAFETY: the user vouches for the library, and the symbols have the types that the header gives.
    unsafe {
        let library = Library::new(path).map_err(|error| error.to_string())?;
        if library.get::<*const u8>(b"SpireflyMarker\0").is_ok() {
            return Err("it is spirefly too".to_owned());
        }
        let create = *library.get(b"DxcCreateInstance\0").map_err(|error| error.to_string())?;
        Ok((library, create))
    }
}
