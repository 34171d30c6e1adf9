package coordinator

import "troupe/sql/catalog"

// EarlierTree returns a partitioned table as a pinned snapshot has it, if other transactions have since changed
// its partitions or their storage. Otherwise it returns nil, and the latest tree is the one to read.
func (t *Transaction) EarlierTree(latest *catalog.Object) *catalog.Tree {
	if t.SeesLatestCatalog() {
		return nil
	}
	committed := t.coordinator.Catalog()
	earlier, now := t.pinnedBase.Partitioned(latest.ID), committed.Partitioned(latest.ID)
	if earlier == nil || now == nil || t.pinnedBase.Tree(earlier).StoresAs(committed.Tree(now)) {
		return nil
	}
	return t.pinnedBase.Tree(earlier)
}
