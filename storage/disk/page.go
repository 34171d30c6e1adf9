package disk

import "unsafe"

// PageBytes is the unit of transfer for a file that bypasses the cache.
const PageBytes = 4096

// Pages returns zeroed memory that starts on a page.
func Pages(bytes int) []byte {
	memory := make([]byte, bytes+PageBytes)
	skipped := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % PageBytes)
	return memory[skipped : skipped+bytes : skipped+bytes]
}
