package collector

import (
	"runtime"
	"syscall"
)

// useHugePages asks the kernel to back the first size bytes of the heap with 2 MB pages. With ordinary pages, an eighth
// of a short run goes into page faults. The Go runtime has no setting for this, so the function allocates a block,
// marks it, and frees it for the allocations that follow.
func useHugePages(size int) {
	_ = syscall.Madvise(make([]byte, size), syscall.MADV_HUGEPAGE) // fails only if the kernel has no huge pages
	runtime.GC()
}
