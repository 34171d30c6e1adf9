package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// BypassCache has a file skip the page cache, if its file system can for whole pages. That makes a small synced write cheaper.
// It is only advice, but all later transfers must be of whole pages, in memory from Pages.
func BypassCache(f *os.File) {
	var stat unix.Statx_t
	if unix.Statx(int(f.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_DIOALIGN, &stat) != nil || stat.Mask&unix.STATX_DIOALIGN == 0 ||
		stat.Dio_offset_align == 0 || max(stat.Dio_offset_align, stat.Dio_mem_align) > PageBytes {
		return
	}
	if flags, err := unix.FcntlInt(f.Fd(), unix.F_GETFL, 0); err == nil {
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETFL, flags|unix.O_DIRECT)
	}
}
