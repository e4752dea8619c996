//! The heap of a process that lives for milliseconds, where each page fault and system call shows.

/// Lets the heap go on in huge pages once it has outgrown a small shader. One costs as much as a hundred small ones,
/// and takes the place of five hundred.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "glibc's allocator and the kernel are configured through their C interfaces")]
pub fn use_huge_pages() {
    const HUGE_PAGE: usize = 2 << 20;
    /// How much of the heap is in small pages.
    const SMALL_PART: usize = 768 << 10;
    /// The address space that the heap takes at a time. It costs nothing until it is touched.
    const GROWTH: usize = 64 << 20;
    /// More than the heap has free at the start.
    const FIRST_BLOCK: usize = 256 << 10;
    // SAFETY: no pointer is followed, and neither the options nor the advice changes what any memory holds.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, GROWTH as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * GROWTH as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, GROWTH as i32 / 2);
        // Two blocks that are never touched: one makes the heap grow, and one fills it up to the small part.
        let top = std::hint::black_box(libc::malloc(FIRST_BLOCK)) as usize + FIRST_BLOCK;
        let huge_part = (top + SMALL_PART).next_multiple_of(HUGE_PAGE);
        std::hint::black_box(libc::malloc(huge_part - SMALL_PART - top));
        libc::madvise(huge_part as *mut libc::c_void, GROWTH - 2 * HUGE_PAGE, libc::MADV_HUGEPAGE);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn use_huge_pages() {}
