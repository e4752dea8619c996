//! Keeps a compile from harming its caller: it gets a stack of its own, and a panic becomes a value.

use std::any::Any;
use std::io;

/// The stack that the deepest source within the limits needs, with room to spare. Little of it is ever touched.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 32 << 20 };

/// Why a compile came to no verdict on its source.
#[derive(Debug, thiserror::Error)]
pub enum Crash {
    #[error("spirefly crashed, which is its own bug and not the shader's: {0}")]
    Panic(String),
    #[error("cannot reserve {} MiB of address space for the compiler's stack: {}", STACK_BYTES >> 20, .0)]
    NoStack(io::Error),
}

impl Crash {
    /// Runs `work` where it is, for a caller whose thread has [`STACK_BYTES`] already.
    pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Crash> {
        let describe = |payload: Box<dyn Any + Send>| {
            let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            Crash::Panic(text.unwrap_or("no reason was given").to_owned())
        };
        // A compile shares no state with the next, so nothing half-changed outlives it.
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(describe)
    }
}

/// WebAssembly cannot switch stacks: the embedder gives it a large one when it links.
#[cfg(target_family = "wasm")]
pub fn isolate<T>(files: &dyn crate::Files, work: impl FnOnce(&dyn crate::Files) -> T) -> Result<T, Crash> {
    Crash::catch(|| work(files))
}

#[cfg(not(target_family = "wasm"))]
pub use own_stack::isolate;

#[cfg(not(target_family = "wasm"))]
mod own_stack {
    use std::cell::Cell;
    use std::rc::Rc;
    use std::sync::Arc;

    use corosensei::stack::DefaultStack;
    use corosensei::{CoroutineResult, ScopedCoroutine, Yielder};
    use spirefly_hlsl::{FileError, Files, Lexed, SourceText};

    use super::{Crash, STACK_BYTES};

    /// Runs `work` on the calling thread, but on a new stack. `files` is called back on the caller's own, since
    /// managed runtimes insist on that, and a panic there is the caller's to see.
    pub fn isolate<T>(files: &dyn Files, work: impl FnOnce(&dyn Files) -> T) -> Result<T, Crash> {
        let stack = DefaultStack::new(STACK_BYTES).map_err(Crash::NoStack)?;
        let compile = ScopedCoroutine::with_stack(stack, |yielder, ()| work(&Relay(yielder)));
        compile.scope(|mut compile| {
            loop {
                match Crash::catch(|| compile.resume(()))? {
                    CoroutineResult::Yield(request) => request(files),
                    CoroutineResult::Return(value) => return Ok(value),
                }
            }
        })
    }

    type Request = Box<dyn FnOnce(&dyn Files)>;

    struct Relay<'a>(&'a Yielder<(), Request>);

    impl Relay<'_> {
        fn ask<T: 'static>(&self, path: &str, question: fn(&dyn Files, &str) -> T) -> T {
            let (path, answer) = (path.to_owned(), Rc::new(Cell::new(None)));
            let reply = Rc::clone(&answer);
            self.0.suspend(Box::new(move |files| reply.set(Some(question(files, &path)))));
            answer.take().expect("the caller answers before it resumes the compile")
        }
    }

    impl Files for Relay<'_> {
        fn read(&self, path: &str) -> Result<Option<SourceText>, FileError> {
            self.ask(path, |files, path| files.read(path))
        }

        fn match_case(&self, path: &str) -> Result<Option<String>, FileError> {
            self.ask(path, |files, path| files.match_case(path))
        }

        fn lexed(&self, identity: &str) -> Option<Arc<Lexed>> {
            self.ask(identity, |files, identity| files.lexed(identity))
        }
    }
}
