package vector

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages is for memory that has not been touched. It is only advice, so it cannot fail.
func adviseHugePages(start unsafe.Pointer, size int) {
	if skipped := int(-uintptr(start) % hugePageBytes); size >= skipped+hugePageBytes {
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Add(start, skipped)), (size-skipped)&^(hugePageBytes-1)), unix.MADV_HUGEPAGE)
	}
}
