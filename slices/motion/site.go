package motion

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Site is the hubs of one node. A broadcast reaches them as one message, and their QEs share what they make of it.
type Site struct {
	mu     sync.Mutex
	hubs   []*Hub
	shares map[shareKey]*share
}

type shareKey struct {
	run   Run
	slice int
}

// share is what one QE has made of a broadcast. The site's lock guards users and waiting.
type share struct {
	value   any
	release func()
	made    atomic.Bool
	users   int
	waiting []*Port
}

// NewHub returns the hub of a segment, which spills to unnamed files in a folder.
func (s *Site) NewHub(segment int, window Window, spillDir string) *Hub {
	h := &Hub{site: s, segment: segment, window: window, spillDir: spillDir, exchanges: map[Run]*Exchange{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hubs = append(s.hubs, h)
	return h
}

// deliver hands a frame to every segment here that runs its receiving slice. The sender has served its own.
func (s *Site) deliver(head header, payload []byte) {
	s.mu.Lock()
	hubs := slices.Clip(s.hubs)
	s.mu.Unlock()
	for _, h := range hubs {
		if x := h.find(head.Run); x != nil && x.receivers[head.Subject] != nil && h.segment != int(head.From) {
			x.deliver(head, slices.Clone(payload))
		}
	}
}

// OncePerSite returns what build makes of the broadcast from a slice. Of the QEs that overlap on a node only the first calls it,
// and the others do without their rows. Each calls leave when it is done, even after an error, and the last one's releases the value.
// If build fails so does the query, and the others wait to be stopped.
func OncePerSite[T any](p *Port, slice int, build func() (T, func(), error)) (value T, leave func(), err error) {
	site, key := p.hub.site, shareKey{p.run, slice}
	site.mu.Lock()
	s, found := site.shares[key]
	if !found {
		if site.shares == nil {
			site.shares = map[shareKey]*share{}
		}
		s = &share{release: func() {}}
		site.shares[key] = s
	}
	s.users, s.waiting = s.users+1, append(s.waiting, p)
	site.mu.Unlock()
	leave = func() {
		site.mu.Lock()
		defer site.mu.Unlock()
		if s.users--; s.users == 0 {
			delete(site.shares, key)
			s.release()
		}
	}
	if found {
		p.Receiver(slice).Stop()
		if err := p.awaitInput(s.made.Load); err != nil {
			return value, leave, err
		}
		return s.value.(T), leave, nil
	}
	returned := false
	defer func() {
		if !returned {
			leave() // After a panic the caller cannot.
		}
	}()
	value, s.release, err = build()
	if returned = true; err == nil {
		s.value = value
		s.made.Store(true)
		site.mu.Lock()
		defer site.mu.Unlock()
		for _, port := range s.waiting {
			port.signal()
		}
	}
	return value, leave, err
}
