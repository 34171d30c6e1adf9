package table

import "troupe/dtx/snapshot"

// xidSet is a sparse bitmap. Ids are dense, so it takes a few bits for each.
type xidSet map[snapshot.XID]uint64

func (s xidSet) add(xid snapshot.XID) { s[xid/64] |= 1 << (xid % 64) }

func (s xidSet) has(xid snapshot.XID) bool { return s[xid/64]>>(xid%64)&1 != 0 }
