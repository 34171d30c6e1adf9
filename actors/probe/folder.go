package probe

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"troupe/actors/topology"
	"troupe/storage/disk"
	"troupe/storage/kv"
)

// labelName is the file that says whose data a copy's folder has. A folder without it has none that may be served.
const labelName = "COPY"

// Folder is where a host keeps its copy of a segment, or of the coordinator.
type Folder struct {
	Cluster string
	Segment int
	// Records and Files are Dir or lie in it. Files is empty if there are none.
	Dir, Records, Files string
}

func (f Folder) label() string {
	return fmt.Sprintf("%s of cluster %s\n", topology.Name(f.Segment), f.Cluster)
}

// Labelled reports whether the folder holds the copy, and fails if it holds anything else's.
func (f Folder) Labelled() (bool, error) {
	found, err := os.ReadFile(filepath.Join(f.Dir, labelName))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err == nil && string(found) != f.label() {
		err = fmt.Errorf("%s holds %.100q, and not %s; move it away", f.Dir, strings.TrimSpace(string(found)), strings.TrimSpace(f.label()))
	}
	return err == nil, err
}

// Label says that the folder holds the copy, unless it holds anything else's.
func (f Folder) Label() error {
	if labelled, err := f.Labelled(); labelled || err != nil {
		return err
	}
	return f.Relabel()
}

// Relabel says so whatever the folder held.
func (f Folder) Relabel() error {
	if err := disk.MakeFolder(f.Dir, nil); err != nil {
		return err
	}
	return disk.WriteFile(filepath.Join(f.Dir, labelName), []byte(f.label()), nil)
}

func (f Folder) position() (uint64, error) {
	records, err := kv.Open(f.Records, kv.Options{})
	if err != nil {
		return 0, err
	}
	return records.Position(), records.Close()
}
