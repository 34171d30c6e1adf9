package hashtable

import (
	"slices"

	"troupe/sql/vector"
)

// maxCodeCombinations keeps the cache small enough to refill for every row group.
const maxCodeCombinations = 1 << 14

// codeCache remembers the number of each combination of dictionary codes, so that keys
// with few values are hashed once for each dictionary and not once for each row.
type codeCache struct {
	dictionaries []*vector.Vector
	ids          []int32

	combined []int32
	unknown  vector.Selection
	keys     vector.Batch
	found    []int32
}

// applies reports whether a batch's keys are all coded, and resets the cache if the codes are new.
func (c *codeCache) applies(keys *vector.Batch) bool {
	if slices.EqualFunc(keys.Cols, c.dictionaries, func(col, dictionary *vector.Vector) bool { return col.Dict == dictionary }) {
		return true
	}
	combinations := 1
	for _, col := range keys.Cols {
		if col.Dict == nil {
			return false
		}
		if combinations *= col.Dict.Len(); combinations > maxCodeCombinations {
			return false
		}
	}
	c.dictionaries, c.ids = c.dictionaries[:0], vector.Resize(c.ids, combinations)
	for _, col := range keys.Cols {
		c.dictionaries = append(c.dictionaries, col.Dict)
	}
	for i := range c.ids {
		c.ids[i] = Absent
	}
	return true
}

func (k *Keys) insertCoded(ids []int32, keys *vector.Batch) {
	c := &k.codes
	c.combined = vector.Resize(c.combined, len(ids))
	combined := c.combined
	clear(combined)
	for _, col := range keys.Cols {
		entries := int32(col.Dict.Len())
		for i, code := range col.Codes[:len(combined)] {
			combined[i] = combined[i]*entries + int32(code)
		}
	}
	if c.lookUp(ids) {
		return
	}
	c.unknown = c.unknown[:0]
	for row, at := range combined {
		if c.ids[at] == Absent {
			c.ids[at], c.unknown = 0, append(c.unknown, int32(row))
		}
	}
	c.keys.Gather(keys, c.unknown)
	c.found = vector.Resize(c.found, len(c.unknown))
	k.fresh = k.tagged.insert(c.found, &c.keys, k.Rows, k.fresh)
	for i, at := range k.fresh {
		k.fresh[i] = c.unknown[at]
	}
	for i, row := range c.unknown {
		c.ids[combined[row]] = c.found[i]
	}
	c.lookUp(ids)
}

// lookUp sets ids from the cache, and reports whether it had them all.
func (c *codeCache) lookUp(ids []int32) bool {
	var signs int32
	known := c.ids
	for i, at := range c.combined[:len(ids)] {
		ids[i] = known[at]
		signs |= known[at]
	}
	return signs >= 0
}
