package mirror

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"troupe/storage/kv"
)

var (
	errLost    = errors.New("the request was lost")
	errDeposed = errors.New("deposed")
)

// pair is a primary and a replica, joined by a line that can lose requests and answers.
type pair struct {
	t                    *testing.T
	primary              *Primary
	records              *kv.Store
	replica              *Replica
	ourFiles, theirFiles string

	inSync, deposed atomic.Bool
	// lossOneIn is 0 while the line is sound.
	lossOneIn atomic.Int32
	sentBytes atomic.Int64
	mu        sync.Mutex
	random    *rand.Rand
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPair(t *testing.T, seed uint64) *pair {
	p := &pair{t: t, ourFiles: t.TempDir(), theirFiles: t.TempDir(), random: rand.New(rand.NewPCG(seed, 1))}
	var err error
	p.replica, err = OpenReplica(t.TempDir(), p.theirFiles, func() error { return nil })
	check(t, err)
	p.primary = NewPrimary(t.Context(), p)
	p.records, err = kv.Open(t.TempDir(), kv.Options{Follower: p.primary.Follower()})
	check(t, err)
	t.Cleanup(func() {
		p.primary.Close()
		check(t, errors.Join(p.records.Close(), p.replica.Close()))
	})
	check(t, p.primary.Attach(p.records, p.ourFiles))
	return p
}

func (p *pair) loses() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	oneIn := p.lossOneIn.Load()
	return oneIn > 0 && p.random.Int32N(oneIn) == 0
}

func (p *pair) Connect(ctx context.Context) (context.Context, Call, error) {
	return ctx, func(_ context.Context, r Request) (Answer, error) {
		if p.loses() {
			return Answer{}, errLost
		}
		p.sentBytes.Add(int64(len(r.Data)))
		answer, err := p.replica.Handle(r)
		if p.loses() {
			return Answer{}, errLost
		}
		return answer, err
	}, nil
}

func (p *pair) Record(_ context.Context, inSync bool) error {
	if p.deposed.Load() {
		return errDeposed
	}
	p.inSync.Store(inSync)
	return nil
}

func (p *pair) Failed(error) {}

func (p *pair) awaitSync() {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); !p.inSync.Load() || p.primary.Confirm(p.t.Context()) != nil || !p.inSync.Load(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatal("the replica did not catch up")
		}
	}
}

func (p *pair) set(key string, value []byte) error {
	var batch kv.Batch
	if batch.Set([]byte(key), value); value == nil {
		batch.Delete([]byte(key))
	}
	return p.records.Write(&batch)
}

func (p *pair) addFile(name string, content []byte) {
	check(p.t, os.WriteFile(filepath.Join(p.ourFiles, name), content, 0o600))
	check(p.t, p.primary.FileAdded(filepath.Join(p.ourFiles, name)))
	check(p.t, p.set(name, []byte{1}))
}

// contents returns a store's records, and the files that they name.
func contents(t *testing.T, records *kv.Store, dir string) map[string]string {
	all := map[string]string{}
	check(t, records.Scan(nil, func(key, value []byte) (err error) {
		if key[0] == 'f' {
			value, err = os.ReadFile(filepath.Join(dir, string(key)))
		}
		all[string(key)] = string(value)
		return err
	}))
	return all
}

func (p *pair) level() bool {
	return maps.Equal(contents(p.t, p.records, p.ourFiles), contents(p.t, p.replica.records, p.theirFiles))
}

func TestAReplicaThatIsRecordedInSyncHasEveryWrite(t *testing.T) {
	for seed := range uint64(3) {
		p, random, checked := newPair(t, seed), rand.New(rand.NewPCG(seed, 2)), 0
		p.lossOneIn.Store(150)
		for step := range 600 {
			switch file := fmt.Sprint("f", random.IntN(step+1)); random.IntN(8) {
			case 0:
				p.addFile(fmt.Sprint("f", step), bytes.Repeat([]byte{byte(step)}, random.IntN(100)))
			case 1:
				if check(t, p.set(file, nil)); os.Remove(filepath.Join(p.ourFiles, file)) == nil {
					p.primary.FileRemoved(filepath.Join(p.ourFiles, file))
				}
			case 2:
				check(t, p.set(fmt.Sprint("r", random.IntN(20)), nil))
			default:
				check(t, p.set(fmt.Sprint("r", random.IntN(20)), fmt.Append(nil, step)))
			}
			if step%100 == 0 {
				p.awaitSync()
			}
			// Only a write can find that the line has failed, so the replica is still while it is compared.
			if p.inSync.Load() && step%5 == 0 {
				if checked++; !p.level() && p.inSync.Load() {
					t.Fatalf("seed %d, step %d: the replica differs", seed, step)
				}
			}
		}
		if checked < 10 {
			t.Errorf("seed %d: the replica was compared only %d times", seed, checked)
		}
	}
}

func TestADivergedReplicaIsSentOnlyWhatDiffers(t *testing.T) {
	p := newPair(t, 0)
	p.awaitSync()
	large := bytes.Repeat([]byte("0123456"), pieceBytes/2)
	p.addFile("f1", large)
	check(t, p.set("r1", large))
	check(t, p.set("r2", []byte("ours")))

	p.lossOneIn.Store(1)
	p.addFile("f2", []byte("missed"))
	check(t, p.replica.records.Replay([]kv.Change{{Key: []byte("r2"), Value: []byte("theirs")}, {Key: []byte("r3"), Value: []byte("theirs")}}))
	check(t, os.WriteFile(filepath.Join(p.theirFiles, "f9"), nil, 0o600))
	p.sentBytes.Store(0)
	p.lossOneIn.Store(0)
	p.awaitSync()
	if files, err := listFiles(p.theirFiles); !p.level() || len(files) != 2 || p.sentBytes.Load() > 200 {
		t.Errorf("level: %t; files: %v, %v; sent %d bytes", p.level(), files, err, p.sentBytes.Load())
	}
}

func TestADeposedPrimaryNeitherWritesNorConfirms(t *testing.T) {
	p := newPair(t, 0)
	p.awaitSync()
	p.deposed.Store(true)
	check(t, p.replica.Close())
	if err := p.primary.Confirm(t.Context()); !errors.Is(err, errDeposed) {
		t.Errorf("Confirm gave %v", err)
	}
	if err := p.set("r", []byte{1}); !errors.Is(err, errDeposed) || p.records.Err() == nil {
		t.Errorf("a write gave %v", err)
	}
}
