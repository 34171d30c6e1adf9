//go:build !linux

package disk

import "os"

// BypassCache does nothing on this system.
func BypassCache(*os.File) {}
