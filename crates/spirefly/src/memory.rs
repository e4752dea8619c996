//! The heap of a process that lives for milliseconds, where each page fault and system call shows.

/// Lets the heap grow in large steps, and in huge pages once it is so large that a half-used one adds little to it.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "glibc's allocator and the kernel are configured through their C interfaces")]
pub fn use_huge_pages() {
    const HUGE_PAGE: usize = 2 << 20;
    /// At least this much of the heap is in small pages.
    const SMALL_PART: usize = 4 << 20;
    /// The address space that the heap takes at a time. It costs nothing until it is touched.
    const GROWTH: usize = 256 << 20;
    /// The most that glibc will take from the heap at once.
    const LARGEST_BLOCK: i32 = 32 << 20;
    /// More than the heap has free at the start.
    const FIRST_BLOCK: usize = 256 << 10;
    // SAFETY: no pointer is followed, and neither the options nor the advice changes what any memory holds.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, GROWTH as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * GROWTH as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_BLOCK);
        // A block that is never touched makes the heap grow, and tells where it is.
        let start = std::hint::black_box(libc::malloc(FIRST_BLOCK)) as usize;
        let huge_part = (start + SMALL_PART).next_multiple_of(HUGE_PAGE);
        libc::madvise(huge_part as *mut libc::c_void, start + GROWTH - huge_part, libc::MADV_HUGEPAGE);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn use_huge_pages() {}
