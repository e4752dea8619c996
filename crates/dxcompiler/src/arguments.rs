//! `IDxcCompilerArgs`, and the command line that the older interfaces' parameters stand for.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use crate::abi::{Hresult, Wide, id, items};
use crate::com::{Class, Interface, This, interface};
use crate::text::{WideText, to_wide};

/// `DxcDefine`.
#[repr(C)]
pub struct Define {
    name: WideText,
    value: WideText,
}

/// # Safety
/// `words` has `count` items.
pub unsafe fn read_words(words: *const WideText, count: u32) -> Result<Vec<String>, Hresult> {
    // SAFETY: the caller's promise.
    let words = unsafe { items(words, count as usize) }?;
    words.iter().map(|word| word.read().ok_or(Hresult::INVALID_ARGUMENT)).collect()
}

/// # Safety
/// `defines` has `count` items.
unsafe fn read_defines(defines: *const Define, count: u32) -> Result<Vec<String>, Hresult> {
    let mut words = Vec::new();
    // SAFETY: the caller's promise.
    for Define { name, value } in unsafe { items(defines, count as usize) }? {
        let name = name.read().ok_or(Hresult::INVALID_ARGUMENT)?;
        words.extend(["-D".to_owned(), value.read().map(|value| format!("{name}={value}")).unwrap_or(name)]);
    }
    Ok(words)
}

/// The parameters that `BuildArguments` and the older `Compile` share.
pub struct Pieces {
    pub name: Option<String>,
    pub entry_point: Option<String>,
    pub profile: Option<String>,
    pub words: (*const WideText, u32),
    pub defines: (*const Define, u32),
}

impl Pieces {
    /// # Safety
    /// Both lists have as many items as they say.
    pub unsafe fn join(self) -> Result<Vec<String>, Hresult> {
        // SAFETY: the caller's promise.
        let (mut words, defines) =
            unsafe { (read_words(self.words.0, self.words.1)?, read_defines(self.defines.0, self.defines.1)?) };
        let mut line = Vec::from_iter(self.name);
        for (flag, value) in [("E", self.entry_point), ("T", self.profile)] {
            let Some(value) = value.filter(|value| !value.is_empty()) else { continue };
            line.extend([format!("-{flag}"), value]);
            // The parameter takes the place of the same flag among the words.
            let mut is_its_value = false;
            words.retain(|word| {
                let joined = word.strip_prefix(['-', '/']).and_then(|rest| rest.strip_prefix(flag));
                let joined = joined.filter(|joined| !is_its_value && !joined.contains('/'));
                !std::mem::replace(&mut is_its_value, joined == Some("")) && joined.is_none()
            });
        }
        Ok([line, words, defines].concat())
    }
}

#[derive(Default)]
pub struct Arguments(Mutex<List>);

#[derive(Default)]
struct List {
    words: Vec<Vec<Wide>>,
    /// One into each word, whose letters stay where they are as the list grows.
    pointers: Vec<*const Wide>,
}

impl Arguments {
    pub fn add(&self, words: &[String]) {
        let mut list = self.0.lock().unwrap();
        for word in words.iter().map(|word| to_wide(word)) {
            list.pointers.push(word.as_ptr());
            list.words.push(word);
        }
    }
}

impl Class for Arguments {
    const INTERFACES: &[Interface] = &[interface!([id::ARGUMENTS], [pointers, count, add, add_utf8, add_defines])];
}

extern "system" fn pointers(this: This<Arguments>) -> *const *const Wide {
    this.0.lock().map_or(std::ptr::null(), |list| list.pointers.as_ptr())
}

extern "system" fn count(this: This<Arguments>) -> u32 {
    this.0.lock().map_or(0, |list| list.pointers.len() as u32)
}

extern "system" fn add(this: This<Arguments>, words: *const WideText, count: u32) -> Hresult {
    // SAFETY: the count is the list's.
    Hresult::of(|| unsafe { read_words(words, count) }.map(|words| this.add(&words)))
}

extern "system" fn add_utf8(this: This<Arguments>, words: *const *const c_char, count: u32) -> Hresult {
    Hresult::of(|| {
        // SAFETY: each word ends with a zero.
        let read =
            |&word: &*const c_char| (!word.is_null()).then(|| unsafe { CStr::from_ptr(word) }.to_string_lossy().into());
        // SAFETY: the count is the list's.
        let words: Option<Vec<String>> = unsafe { items(words, count as usize) }?.iter().map(read).collect();
        words.map(|words| this.add(&words)).ok_or(Hresult::INVALID_ARGUMENT)
    })
}

extern "system" fn add_defines(this: This<Arguments>, defines: *const Define, count: u32) -> Hresult {
    // SAFETY: the count is the list's.
    Hresult::of(|| unsafe { read_defines(defines, count) }.map(|words| this.add(&words)))
}
