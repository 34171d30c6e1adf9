package coordinator

import (
	"slices"
	"testing"
)

func TestOnlyTheLastRunsOfWantedTasksAreKept(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(CreateStore(dir, ""))
	store, err := OpenStore(dir, nil, nil)
	check(err)
	defer store.Close()
	runs, err := loadTaskRuns(store)
	check(err)
	for range KeptRuns + 5 {
		check(runs.Record(&Run{Task: 1, Status: Succeeded}))
	}
	check(runs.Record(&Run{Task: 2, Status: Succeeded}))
	check(runs.Keep(func(task uint64) bool { return task == 1 }))
	reloaded, err := loadTaskRuns(store)
	check(err)
	if all := reloaded.All(); len(all) != KeptRuns || all[0].ID != 6 || !slices.Equal(all, runs.All()) {
		t.Errorf("the store has %v, and memory %v", all, runs.All())
	}
}
