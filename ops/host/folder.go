package host

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"troupe/actors/bus"
	"troupe/actors/topology"
	"troupe/storage/disk"
)

const identityName = "node.json"

// Identity is a host's configuration.
type Identity struct {
	Format  int    `json:"format"`
	Address string `json:"address"`
	Port    int    `json:"port"`
	// Verifier is the superuser's stored password, for the cluster's first start.
	Verifier string `json:"verifier"`
	// Reach has the address to dial for each host that this one does not reach at its own, as behind NAT.
	Reach map[string]string `json:"reach,omitempty"`
}

// ReadIdentity returns the configuration in a host's folder.
func ReadIdentity(dir string) (id Identity, err error) {
	path := filepath.Join(dir, identityName)
	encoded, err := os.ReadFile(path)
	if err != nil {
		return id, err
	} else if err := json.Unmarshal(encoded, &id); err != nil {
		return id, fmt.Errorf("%s is damaged: %w", path, err)
	} else if id.Format != topology.Format {
		return id, fmt.Errorf("%s has format version %d, and this release reads version %d", path, id.Format, topology.Format)
	}
	return id, nil
}

// Write puts the configuration in a host's folder.
func (id Identity) Write(dir string) error {
	encoded, err := json.MarshalIndent(id, "", "  ")
	if err != nil {
		return err
	}
	return disk.WriteFile(filepath.Join(dir, identityName), append(encoded, '\n'), nil)
}

// NewTopology returns that of a cluster which has never run, under a new name.
func NewTopology(hosts []string, segments int) (*topology.Topology, error) {
	if segments < 1 || segments > topology.MaxSegments {
		return nil, fmt.Errorf("a cluster has from 1 to %d segments", topology.MaxSegments)
	} else if len(hosts) < 1 || len(hosts) > topology.MaxHosts {
		return nil, fmt.Errorf("a cluster has from 1 to %d hosts", topology.MaxHosts)
	}
	for i, address := range hosts {
		if err := topology.CheckAddress(address); err != nil {
			return nil, err
		} else if slices.Contains(hosts[:i], address) {
			return nil, fmt.Errorf("host %s is named twice", address)
		}
	}
	return topology.New(strings.ToLower(rand.Text()[:16]), hosts, segments), nil
}

// CheckEmpty keeps a mistyped path from filling somebody's folder with a cluster. The folder need not exist.
func CheckEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() != disk.LockName && e.Name() != "lost+found" }) {
		return fmt.Errorf("%s is not empty; choose another folder", dir)
	}
	return err
}

// kit is what every host of a cluster starts with.
type kit struct {
	Identity
	topology *topology.Topology
	keys     []byte
	access   Access
}

func (k kit) write(dir, address string) error {
	if err := disk.MakeFolder(dir, nil); err != nil {
		return err
	}
	// The configuration comes last, so a folder that has it is whole.
	if err := errors.Join(k.topology.Write(dir), k.access.Write(dir), disk.WriteFile(filepath.Join(dir, keysName), k.keys, nil)); err != nil {
		return err
	}
	k.Address = address
	return k.Write(dir)
}

// Init writes a folder for each host of a new cluster. If the password is empty, a random one is made.
func Init(dir string, hosts []string, segments, port int, password string) (*topology.Topology, Access, error) {
	k := kit{Identity: Identity{Format: topology.Format, Port: port}, access: Access{Port: port}}
	var err error
	if k.topology, err = NewTopology(hosts, segments); err != nil {
		return nil, k.access, err
	} else if port < 1 || port+bus.Ports-1 > math.MaxUint16 {
		return nil, k.access, fmt.Errorf("a host uses --port and the %d after it, so it must be from 1 to %d", bus.Ports-1, math.MaxUint16-bus.Ports+1)
	} else if err := CheckEmpty(dir); err != nil {
		return nil, k.access, err
	}
	k.access.Hosts = hosts[:len(k.topology.Coordinator.Copies)]
	if k.Verifier, err = k.access.SetPassword(password); err == nil {
		k.keys, err = newKeys(k.topology.Cluster)
	}
	for i := 0; i < len(hosts) && err == nil; i++ {
		err = k.write(filepath.Join(dir, hosts[i]), hosts[i])
	}
	if err == nil {
		err = k.access.Write(dir)
	}
	return k.topology, k.access, err
}

// Folders returns the hosts' folders that a path stands for: itself, or those in it.
func Folders(dir string) (found []string) {
	if _, err := os.Stat(filepath.Join(dir, identityName)); err == nil {
		return []string{dir}
	}
	entries, _ := os.ReadDir(dir) // A folder that cannot be read has none.
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(dir, entry.Name(), identityName)); err == nil {
			found = append(found, filepath.Join(dir, entry.Name()))
		}
	}
	return found
}

// Equip writes an empty folder for a host, with the keys from that of another. The cluster now has the given hosts.
func Equip(dir, address, from string, hosts []string) (err error) {
	var k kit
	if k.Identity, err = ReadIdentity(from); err != nil {
		return err
	}
	if k.topology, err = topology.Read(from); err != nil {
		return err
	}
	if k.keys, err = os.ReadFile(filepath.Join(from, keysName)); err != nil {
		return err
	}
	if k.access, err = ReadAccess(from); err != nil {
		return err
	}
	if id, err := ReadIdentity(dir); err == nil && id.Address == address {
		_, err := readKeys(dir, k.topology.Cluster)
		return err
	} else if err := CheckEmpty(dir); err != nil {
		return err
	} else if len(hosts) < len(k.topology.Hosts) || !slices.Equal(hosts[:len(k.topology.Hosts)], k.topology.Hosts) {
		return fmt.Errorf("%s is a folder of another cluster", from)
	}
	// Version 0 makes way for any other.
	k.topology.Hosts, k.topology.Version, k.Reach = hosts, 0, nil
	return k.write(dir, address)
}
