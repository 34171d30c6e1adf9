package column

import "sync"

// Cache keeps verified chunks in memory, for all the segments of a node. Eviction only drops
// the cache's reference, so a chunk stays valid for whoever holds it. A nil Cache keeps nothing.
//
// It evicts at random. Scans are loops, and dropping the least recently used chunk would make
// a loop over slightly too much data miss every time.
type Cache struct {
	maxBytes int64
	// Wanted, if set before the cache is used, says how many of its bytes running queries have taken.
	Wanted func() int64

	mu        sync.RWMutex
	chunks    map[*chunkInfo]*Chunk
	sizeBytes int64
}

// NewCache returns a cache of at most maxBytes.
func NewCache(maxBytes int64) *Cache {
	return &Cache{maxBytes: maxBytes, chunks: map[*chunkInfo]*Chunk{}}
}

// SizeBytes returns the size of the chunks in the cache.
func (c *Cache) SizeBytes() int64 {
	if c == nil {
		return 0
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.sizeBytes
}

func (c *Cache) get(key *chunkInfo) *Chunk {
	if c == nil {
		return nil
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.chunks[key]
}

func (c *Cache) put(key *chunkInfo, chunk *Chunk) {
	if c == nil || chunk.sizeBytes > c.maxBytes {
		return
	}
	room := c.maxBytes
	if c.Wanted != nil {
		room -= c.Wanted()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key)
	for victim := range c.chunks { // A map's order is random.
		if c.sizeBytes+chunk.sizeBytes <= room {
			break
		}
		c.remove(victim)
	}
	c.chunks[key] = chunk
	c.sizeBytes += chunk.sizeBytes
}

func (c *Cache) forget(groups []*Group) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, group := range groups {
		for i := range group.chunks {
			c.remove(&group.chunks[i])
		}
	}
}

func (c *Cache) remove(key *chunkInfo) {
	if chunk := c.chunks[key]; chunk != nil {
		c.sizeBytes -= chunk.sizeBytes
		delete(c.chunks, key)
	}
}
