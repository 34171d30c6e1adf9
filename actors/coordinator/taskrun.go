package coordinator

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"sync"

	"troupe/storage/kv"
)

// KeptRuns is how many runs of each task the history has.
const KeptRuns = 100

// The states of a Run.
const (
	Running   = "running"
	Succeeded = "succeeded"
	Failed    = "failed"
)

// Run is one run of a task.
type Run struct {
	ID, Task, Role          uint64
	PID                     int32
	Database, User, Command string
	Status, Message         string
	// StartMicros and EndMicros count from 1970. The latter is 0 if it is not known.
	StartMicros, EndMicros int64
}

// TaskRuns has the latest runs of tasks. It is safe for concurrent use, and outside transactions.
type TaskRuns struct {
	db *kv.Store

	// writing keeps memory in the order of the disk, while readers go on.
	writing sync.Mutex
	mu      sync.Mutex
	runs    map[uint64][]Run
	ids     *sequence
}

func loadTaskRuns(store *Store) (h *TaskRuns, err error) {
	h = &TaskRuns{db: store.kv, runs: map[uint64][]Run{}}
	if h.ids, err = store.openSequence("run", 1, 100); err != nil {
		return nil, err
	}
	return h, scanRecords(store.kv, runRecord, func(_ []byte, run *Run) {
		if run.Status == Running {
			run.Status, run.Message = Failed, "the coordinator stopped during the run"
		}
		h.runs[run.Task] = append(h.runs[run.Task], *run)
	})
}

func (r *Run) key() []byte {
	return binary.BigEndian.AppendUint64(numberedKey(runRecord, r.Task), r.ID)
}

// All returns those of all tasks.
func (h *TaskRuns) All() []Run {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Concat(slices.Collect(maps.Values(h.runs))...)
}

// Record durably adds a run, and gives it its ID. If it has one, it replaces the task's last.
func (h *TaskRuns) Record(run *Run) (err error) {
	h.writing.Lock()
	defer h.writing.Unlock()
	runs := slices.DeleteFunc(slices.Clone(h.runs[run.Task]), func(r Run) bool { return r.ID == run.ID })
	if run.ID == 0 {
		if run.ID, err = h.ids.take(context.Background()); err != nil {
			return err
		}
	}
	var batch kv.Batch
	for runs = append(runs, *run); len(runs) > KeptRuns; runs = runs[1:] {
		batch.Delete(runs[0].key())
	}
	if err := setRecord(&batch, run.key(), run); err != nil {
		return err
	}
	return h.write(&batch, run.Task, runs)
}

// Keep forgets the runs of the tasks that are not wanted.
func (h *TaskRuns) Keep(wanted func(task uint64) bool) error {
	h.writing.Lock()
	defer h.writing.Unlock()
	for task, runs := range h.runs {
		if wanted(task) {
			continue
		}
		var batch kv.Batch
		for _, run := range runs {
			batch.Delete(run.key())
		}
		if err := h.write(&batch, task, nil); err != nil {
			return err
		}
	}
	return nil
}

func (h *TaskRuns) write(batch *kv.Batch, task uint64, runs []Run) error {
	if err := h.db.Write(batch); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.runs[task] = runs; runs == nil {
		delete(h.runs, task)
	}
	return nil
}
