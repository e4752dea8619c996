//! Reference-counted objects behind tables of methods: ours, and those that callers hand us.

use std::ffi::c_ulong;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::abi::{Guid, Hresult, Out, id};

pub type Method = *const ();

/// One table of methods. It serves several ids where each of their interfaces extends the last.
pub struct Interface {
    pub ids: &'static [Guid],
    pub methods: &'static [Method],
}

/// An [`Interface`] of `Self`, from the methods that follow `IUnknown`'s, in the header's order.
macro_rules! interface {
    ([$($id:expr),*], [$($method:expr),* $(,)?]) => {
        $crate::com::Interface {
            ids: &[$($id),*],
            methods: &[
                $crate::com::query_interface::<Self> as _,
                $crate::com::add_ref::<Self> as _,
                $crate::com::release::<Self> as _,
                $($method as _),*
            ],
        }
    };
}

/// Calls the method in a slot of an object's table. It is unsafe: the types must be those that the header gives.
macro_rules! call {
    (@type $argument:expr) => { _ };
    ($object:expr, $slot:expr $(, $argument:expr)* => $result:ty) => {{
        let object: &$crate::com::Ref = &$object;
        let method: extern "system" fn(_ $(, $crate::com::call!(@type $argument))*) -> $result =
            std::mem::transmute(object.method($slot));
        method(object.as_ptr() $(, $argument)*)
    }};
}

pub(crate) use {call, interface};

pub trait Class: Sized {
    const INTERFACES: &[Interface];

    /// For a class whose objects do not all have every interface.
    fn offers(&self, _id: &Guid) -> bool {
        true
    }
}

const MOST_INTERFACES: usize = 3;

struct Object<T> {
    faces: [Face<T>; MOST_INTERFACES],
    references: AtomicU32,
    value: T,
}

/// What an interface pointer points at.
#[repr(C)]
struct Face<T> {
    methods: *const Method,
    object: *mut Object<T>,
}

/// The first parameter of each of our methods.
#[repr(transparent)]
pub struct This<T>(NonNull<Face<T>>);

impl<T> This<T> {
    fn pointer(&self) -> *mut Object<T> {
        // SAFETY: the caller holds a reference for the length of the call.
        unsafe { self.0.as_ref().object }
    }

    fn object(&self) -> &Object<T> {
        // SAFETY: as above.
        unsafe { &*self.pointer() }
    }
}

impl<T> Deref for This<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object().value
    }
}

pub extern "system" fn query_interface<T: Class>(this: This<T>, id: Option<&Guid>, out: Out<Option<Ref>>) -> Hresult {
    out.make(|| {
        let id = id.ok_or(Hresult::INVALID_ARGUMENT)?;
        let index = T::INTERFACES.iter().position(|interface| *id == id::UNKNOWN || interface.ids.contains(id));
        let face = &this.object().faces[index.filter(|_| this.offers(id)).ok_or(Hresult::NO_INTERFACE)?];
        this.object().references.fetch_add(1, Ordering::Relaxed);
        Ok(Ref(NonNull::from(face).cast()))
    })
}

pub extern "system" fn add_ref<T>(this: This<T>) -> c_ulong {
    c_ulong::from(this.object().references.fetch_add(1, Ordering::Relaxed) + 1)
}

pub extern "system" fn release<T>(this: This<T>) -> c_ulong {
    let left = this.object().references.fetch_sub(1, Ordering::AcqRel) - 1;
    if left == 0 {
        // SAFETY: `Ref::new` made the box, and that was its last reference.
        drop(unsafe { Box::from_raw(this.pointer()) });
    }
    c_ulong::from(left)
}

/// One counted reference to anyone's object.
#[repr(transparent)]
pub struct Ref(NonNull<*const Method>);

/// A parameter whose reference stays the caller's.
pub type Lent = Option<ManuallyDrop<Ref>>;

impl Ref {
    /// The new object's first interface.
    pub fn new<T: Class>(value: T) -> Ref {
        const { assert!(T::INTERFACES.len() <= MOST_INTERFACES) };
        let table = |index| T::INTERFACES.get(index).map_or(ptr::null(), |it: &Interface| it.methods.as_ptr());
        let faces = std::array::from_fn(|index| Face { methods: table(index), object: ptr::null_mut() });
        let object = Box::into_raw(Box::new(Object { faces, references: AtomicU32::new(1), value }));
        // SAFETY: the box is new, and no one else has it yet.
        unsafe {
            (*object).faces.iter_mut().for_each(|face| face.object = object);
            Ref(NonNull::new_unchecked(&raw mut (*object).faces).cast())
        }
    }

    pub fn query(&self, id: &Guid) -> Result<Ref, Hresult> {
        let mut found = None;
        // SAFETY: every object has `IUnknown::QueryInterface`.
        unsafe { call!(self, 0, id, &raw mut found => Hresult) }.ok()?;
        found.ok_or(Hresult::NO_INTERFACE)
    }

    pub fn as_ptr(&self) -> *const *const Method {
        self.0.as_ptr()
    }

    /// # Safety
    /// The interface has that many methods.
    pub unsafe fn method(&self, slot: usize) -> Method {
        // SAFETY: the caller's promise.
        unsafe { *self.0.as_ref().add(slot) }
    }
}

impl Clone for Ref {
    fn clone(&self) -> Ref {
        // SAFETY: every object has `IUnknown::AddRef`.
        unsafe { call!(self, 1 => u32) };
        Ref(self.0)
    }
}

impl Drop for Ref {
    fn drop(&mut self) {
        // SAFETY: every object has `IUnknown::Release`.
        unsafe { call!(self, 2 => u32) };
    }
}
