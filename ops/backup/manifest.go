// Package backup writes snapshots of a running cluster to a folder, and makes a cluster of one.
//
// Each backup is a folder named after its time, with a manifest and the records. Column files never change,
// so all backups in a place share them, under "files".
package backup

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"troupe/storage/disk"
)

const (
	format       = 1
	nameLayout   = "20060102T150405.000Z"
	manifestName = "manifest.json"
	// sumName has the manifest's own checksum, as sha256sum prints it.
	sumName  = "manifest.sha256"
	filesDir = "files"
	// partial ends the name of whatever is still being written.
	partial = ".partial"
)

type manifest struct {
	Format   int `json:"format"`
	Segments int `json:"segments"`
	// Records has a file for the coordinator and for each segment, in the backup's own folder.
	Records []entry `json:"records"`
	Files   []entry `json:"files"`
}

type entry struct {
	Segment int    `json:"segment"`
	Name    string `json:"name"`
	Bytes   int64  `json:"bytes"`
	SHA256  string `json:"sha256"`
}

// list returns the names of the finished backups in a place, oldest first.
func list(place string) (names []string, err error) {
	entries, err := os.ReadDir(place)
	for _, e := range entries {
		if _, err := time.Parse(nameLayout, e.Name()); err == nil {
			names = append(names, e.Name())
		}
	}
	return names, err
}

func sumLine(encoded []byte) []byte {
	return fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(encoded), manifestName)
}

func (m *manifest) write(dir string) error {
	encoded, err := json.MarshalIndent(m, "", " ")
	if err != nil {
		return err
	}
	return errors.Join(disk.WriteFile(filepath.Join(dir, manifestName), encoded, nil), disk.WriteFile(filepath.Join(dir, sumName), sumLine(encoded), nil))
}

func readManifest(dir string) (*manifest, error) {
	path, m := filepath.Join(dir, manifestName), &manifest{}
	encoded, err := os.ReadFile(path)
	sum, sumErr := os.ReadFile(filepath.Join(dir, sumName))
	if err := errors.Join(err, sumErr); err != nil {
		return nil, err
	} else if !bytes.Equal(sum, sumLine(encoded)) {
		return nil, errChecksum(path)
	} else if err := json.Unmarshal(encoded, m); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	} else if m.Format != format {
		return nil, fmt.Errorf("%s has format version %d, and this release reads version %d", path, m.Format, format)
	}
	return m, nil
}

func errChecksum(path string) error {
	return fmt.Errorf("%s is damaged: its checksum does not match", path)
}

// read hands an entry's bytes to a function, and fails afterwards unless they were the right ones.
func (e entry) read(dir string, use func(io.Reader) error) error {
	f, err := os.OpenInRoot(dir, e.Name)
	if err != nil {
		return fmt.Errorf("in %s: %w", dir, err)
	}
	defer f.Close()
	sum := sha256.New()
	err = use(io.TeeReader(f, sum))
	if _, err := io.Copy(sum, f); err != nil {
		return err
	} else if hex.EncodeToString(sum.Sum(nil)) != e.SHA256 {
		return errChecksum(f.Name())
	}
	return err
}
