package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"troupe/actors/coordinator"
	"troupe/actors/node"
	"troupe/actors/probe"
	"troupe/actors/topology"
	"troupe/ops/dev"
	"troupe/ops/host"
	"troupe/slices/plan"
	"troupe/storage/disk"
	"troupe/storage/kv"
)

var recordDecoding, _ = cbor.DecOptions{MaxArrayElements: math.MaxInt32}.DecMode() // The option is in range.

// restorer puts one backup into the folders of a cluster that has never run.
type restorer struct {
	*manifest
	files, dir string
	// folders has that of each primary, and verifier the password to set, if any.
	folders  map[int]probe.Folder
	verifier string
}

// Restore brings a backup back: the latest in a place, if name is empty. The target is either a folder that
// "troupe init" has just made, or an empty one for "troupe dev", which gets the password unless that is empty.
func Restore(place, name, target, password string) (s Summary, err error) {
	names, err := list(place)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	} else if len(names) == 0 {
		return s, fmt.Errorf("%s holds no backup", place)
	} else if s.Name = name; name == "" {
		s.Name = names[len(names)-1]
	} else if !slices.Contains(names, name) {
		return s, fmt.Errorf("%s has no backup %q; its latest is %s", place, name, names[len(names)-1])
	}
	r := &restorer{files: filepath.Join(place, filesDir), dir: filepath.Join(place, s.Name), folders: map[int]probe.Folder{}}
	if r.manifest, err = readManifest(r.dir); err != nil {
		return s, err
	}
	s.Segments = r.Segments
	for _, e := range slices.Concat(r.Records, r.Files) {
		s.count(e, true)
	}
	if hosts := host.Folders(target); len(hosts) > 0 {
		return s, r.intoHosts(hosts)
	}
	return s, r.intoDev(target, password)
}

func (r *restorer) intoDev(dir, password string) (err error) {
	t, err := host.NewTopology([]string{dev.Host}, r.Segments)
	if err = errors.Join(err, host.CheckEmpty(dir)); err != nil {
		return err
	}
	unlock, err := disk.LockFolder(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	access := host.Access{Hosts: []string{dev.Host}}
	if password != "" {
		if r.verifier, err = access.SetPassword(password); err != nil {
			return err
		}
	}
	for number := range t.All {
		r.folders[number] = node.FolderOf(dir, t.Cluster, number)
	}
	if err := r.fill(); err != nil {
		return err
	} else if err := access.Write(dir); err != nil {
		return err
	}
	// Until it has this, nothing opens the folder.
	return t.Write(dir)
}

func (r *restorer) intoHosts(dirs []string) (err error) {
	var t *topology.Topology
	byHost := map[int]string{}
	for _, dir := range dirs {
		unlock, err := disk.LockFolder(dir)
		if err != nil {
			return err
		}
		defer func() { _ = unlock() }() // Nothing was written through it.
		id, err := host.ReadIdentity(dir)
		own, readErr := topology.Read(dir)
		if err = errors.Join(err, readErr); err != nil {
			return err
		} else if _, err := os.Stat(node.SegmentDir(dir, plan.Coordinator)); own.Version > 0 || err == nil {
			return fmt.Errorf("%s has been used; restore into folders that \"troupe init\" has just made", dir)
		} else if t != nil && t.Cluster != own.Cluster {
			return fmt.Errorf("%s and %s are of different clusters", dirs[0], dir)
		}
		t, r.verifier, byHost[slices.Index(own.Hosts, id.Address)] = own, id.Verifier, dir
	}
	if len(t.Segments) < r.Segments {
		return fmt.Errorf("the backup has %d segments, and the new cluster only %d", r.Segments, len(t.Segments))
	}
	for number := plan.Coordinator; number < r.Segments; number++ {
		primary := t.Segment(number).Primary().Host
		if byHost[primary] == "" {
			return fmt.Errorf("the folder of host %s is missing; name the folder that has those of all hosts", t.Hosts[primary])
		}
		r.folders[number] = node.FolderOf(byHost[primary], t.Cluster, number)
	}
	return r.fill()
}

// fill leaves nothing behind if it fails.
func (r *restorer) fill() (err error) {
	defer func() {
		for _, folder := range r.folders {
			if err != nil {
				err = errors.Join(err, os.RemoveAll(folder.Dir))
			}
		}
	}()
	own := r.folders[plan.Coordinator]
	// Until the end the coordinator's folder has a foreign label, so its host refuses to start.
	unfinished := probe.Folder{Cluster: "(an unfinished restore)", Segment: plan.Coordinator, Dir: own.Dir}
	if err := unfinished.Relabel(); err != nil {
		return err
	}
	for _, e := range r.Records {
		if err := e.read(r.dir, func(in io.Reader) error { return loadRecords(in, r.folders[e.Segment].Records) }); err != nil {
			return err
		}
	}
	for _, e := range r.Files {
		_, name, _ := strings.Cut(path.Base(e.Name), "-")
		if err := e.read(r.files, func(in io.Reader) error { return copyFile(in, r.folders[e.Segment].Files, name) }); err != nil {
			return err
		}
	}
	if r.verifier != "" {
		if err := coordinator.SetVerifier(own.Dir, r.verifier); err != nil {
			return err
		}
	}
	for number := r.Segments - 1; number >= plan.Coordinator && err == nil; number-- {
		err = r.folders[number].Relabel()
	}
	return err
}

func loadRecords(in io.Reader, dir string) (err error) {
	store, err := kv.Open(dir, kv.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	out := kv.Loader{Write: store.Replay}
	for lists := recordDecoding.NewDecoder(in); ; {
		var records []kv.Change
		if err := lists.Decode(&records); errors.Is(err, io.EOF) {
			return out.Flush()
		} else if err != nil {
			return err
		}
		for _, record := range records {
			_ = out.Add(record) // The flush reports it.
		}
	}
}

func copyFile(in io.Reader, dir, name string) error {
	if err := disk.MakeFolder(dir, nil); err != nil {
		return err
	}
	out, err := disk.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	if _, err = io.Copy(out, in); err == nil {
		err = disk.SyncFile(out, nil)
	}
	return errors.Join(err, out.Close(), disk.SyncFolder(dir, nil))
}
