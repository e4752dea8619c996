//! The fork server's own side: a library that is preloaded into a tool, and waits for requests where `main` would begin.
//!
//! `build.rs` compiles this file alone. It has no `std` and is linked to nothing, so that it suits any glibc.
//!
//! Standard input is a socket. The server first sends a number there, and then answers each request with one.
//!
//! | request | answer |
//! | --- | --- |
//! | N, with three descriptors, then N bytes of arguments that each end in a NUL | the ID of a child that runs `main` with those |
//! | a child's ID | its wait status, once it has ended |
//!
//! It exits when the socket closes or anything fails, and its children end with it.

#![cfg_attr(is_preload, no_std)]
#![allow(unsafe_code, reason = "all of this is the C library's interface")]

use core::ffi::{c_char, c_int, c_ulong, c_void};

type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;
type Start = unsafe extern "C" fn(Main, c_int, *mut *mut c_char, usize, usize, usize, usize) -> c_int;

const SOCKET: c_int = 0;
const RTLD_NEXT: isize = -1;
const MSG_WAITALL: c_int = 0x100;
const PR_SET_PDEATHSIG: c_int = 1;
const SIGTERM: c_ulong = 15;

#[repr(C)]
struct Message {
    name: [usize; 2],
    parts: *mut Part,
    part_count: usize,
    control: *mut Descriptors,
    control_length: usize,
    flags: c_int,
}

#[repr(C)]
struct Part(*mut c_int, usize);

#[repr(C)]
struct Descriptors {
    header: [usize; 2],
    standard_streams: [c_int; 3],
}

unsafe extern "C" {
    static environ: *mut *mut c_char;
    fn _exit(status: c_int) -> !;
    fn calloc(count: usize, size: usize) -> *mut c_void;
    fn close(descriptor: c_int) -> c_int;
    fn dlsym(library: isize, name: *const c_char) -> Option<Start>;
    fn dup2(from: c_int, to: c_int) -> c_int;
    fn fork() -> c_int;
    fn free(memory: *mut c_void);
    fn getpid() -> c_int;
    fn getppid() -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn recv(socket: c_int, bytes: *mut c_void, length: usize, flags: c_int) -> isize;
    fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    fn send(socket: c_int, bytes: *const c_void, length: usize, flags: c_int) -> isize;
    fn unsetenv(name: *const c_char) -> c_int;
    fn waitpid(child: c_int, status: *mut c_int, options: c_int) -> c_int;
}

static mut MAIN: Option<Main> = None;

/// Stands in for the C library's, which runs the program's constructors and then `main`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    count: c_int,
    args: *mut *mut c_char,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack_end: usize,
) -> c_int {
    // SAFETY: there is one thread, and the C library's function has this one's signature.
    unsafe {
        MAIN = Some(main);
        let Some(start) = dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()) else { _exit(1) };
        start(serve, count, args, init, fini, loader_fini, stack_end)
    }
}

/// Returns only in a child, with its exit status.
unsafe extern "C" fn serve(_: c_int, _: *mut *mut c_char, _: *mut *mut c_char) -> c_int {
    // SAFETY: each call is given live buffers with their true lengths.
    unsafe {
        unsetenv(c"LD_PRELOAD".as_ptr());
        let (server, mut answer) = (getpid(), 0);
        loop {
            require(send(SOCKET, (&raw const answer).cast(), size_of::<c_int>(), 0) > 0);
            let (number, streams) = receive();
            let Some(streams) = streams else {
                require(waitpid(number, &raw mut answer, 0) == number);
                continue;
            };
            let length = number as usize;
            let text = calloc(length, 1);
            require(!text.is_null() && recv(SOCKET, text, length, MSG_WAITALL) == length as isize);
            answer = fork();
            require(answer >= 0);
            if answer == 0 {
                require(prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == server);
                (0..).zip(streams).for_each(|(to, from)| require(dup2(from, to) == to && close(from) == 0));
                return run_main(core::slice::from_raw_parts_mut(text.cast(), length));
            }
            streams.into_iter().for_each(|stream| require(close(stream) == 0));
            free(text);
        }
    }
}

fn receive() -> (c_int, Option<[c_int; 3]>) {
    let (mut number, mut control) = (0, Descriptors { header: [0; 2], standard_streams: [-1; 3] });
    let mut part = Part(&raw mut number, size_of::<c_int>());
    let mut message = Message {
        name: [0; 2],
        parts: &raw mut part,
        part_count: 1,
        control: &raw mut control,
        control_length: size_of::<Descriptors>(),
        flags: 0,
    };
    // SAFETY: the message points at locals, and gives their sizes.
    let received = unsafe { recvmsg(SOCKET, &raw mut message, MSG_WAITALL) };
    require(received == size_of::<c_int>() as isize && message.flags == 0);
    (number, (message.control_length > 0).then_some(control.standard_streams))
}

/// # Safety
///
/// `text` must outlive the process's exit handlers, and end in a NUL.
unsafe fn run_main(text: &mut [u8]) -> c_int {
    let count = text.iter().filter(|&&byte| byte == 0).count();
    // SAFETY: the list has room for each argument and the null that ends it.
    unsafe {
        let args = calloc(count + 1, size_of::<*mut c_char>()).cast::<*mut c_char>();
        let (Some(main), false) = (MAIN, args.is_null()) else { _exit(1) };
        for (index, arg) in text.split_inclusive_mut(|&byte| byte == 0).enumerate() {
            args.add(index).write(arg.as_mut_ptr().cast());
        }
        main(count as c_int, args, environ)
    }
}

fn require(has_worked: bool) {
    if !has_worked {
        // SAFETY: it touches no memory.
        unsafe { _exit(1) }
    }
}

#[cfg(is_preload)]
#[panic_handler]
fn on_panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it touches no memory.
    unsafe { _exit(1) }
}
