package topology

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

func TestCopiesAreSpreadEvenly(t *testing.T) {
	for hosts := 1; hosts <= 7; hosts++ {
		for segments := 1; segments <= 20; segments++ {
			var addresses []string
			var numbers []int
			for host := range hosts {
				addresses, numbers = append(addresses, fmt.Sprint("h", host)), append(numbers, host)
			}
			top := New("c", addresses, segments)
			top.Grow(segments+3, numbers)
			dbids, primaries := map[int]bool{}, make([]int, hosts)
			for number, s := range top.All {
				mirror, mirrored := s.Mirror()
				if mirrored != (hosts >= 3) || mirrored && (mirror.Host == s.Primary().Host || dbids[mirror.DBID]) || dbids[s.Primary().DBID] {
					t.Fatalf("%d hosts, %d segments: segment %d is %+v", hosts, segments, number, s)
				}
				if dbids[mirror.DBID], dbids[s.Primary().DBID] = true, true; number >= 0 {
					primaries[s.Primary().Host]++
				}
			}
			if slices.Max(primaries)-slices.Min(primaries) > 1 || top.Voters%2 == 0 {
				t.Fatalf("%d hosts, %d segments: primaries %v, %d voters", hosts, segments, primaries, top.Voters)
			}
		}
	}
}

// shakyBucket gives old values, and fails some swaps that it has made.
type shakyBucket struct {
	mu     sync.Mutex
	random *rand.Rand
	values [][]byte
}

func (b *shakyBucket) Get(context.Context) ([]byte, uint64, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	at := max(len(b.values)-1-b.random.IntN(8)/7, 0)
	return b.values[at], uint64(at), nil
}

func (b *shakyBucket) Swap(_ context.Context, value []byte, revision uint64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if revision != uint64(len(b.values)-1) {
		return errors.New("wrong revision")
	} else if b.values = append(b.values, value); b.random.IntN(8) == 0 {
		return errors.New("no answer")
	}
	return nil
}

func TestNoTwoNodesClaimOneTerm(t *testing.T) {
	first := New("c", []string{"a", "b", "c"}, 1)
	bucket := &shakyBucket{random: rand.New(rand.NewPCG(1, 1)), values: [][]byte{first.Encode()}}
	var claimed sync.Map
	var nodes sync.WaitGroup
	for range 3 {
		dir := t.TempDir()
		nodes.Go(func() {
			r := NewRegistry(dir, first, bucket)
			for range 10 {
				got, err := r.Update(t.Context(), func(t *Topology) error { t.Coordinator.Term++; return nil })
				if err != nil {
					t.Error(err)
					return
				}
				kept, err := Read(dir)
				if _, twice := claimed.LoadOrStore(got.Coordinator.Term, true); twice || err != nil || kept.Version < got.Version {
					t.Errorf("term %d: claimed twice: %t; on disk: %+v, %v", got.Coordinator.Term, twice, kept, err)
				}
			}
		})
	}
	nodes.Wait()
}
