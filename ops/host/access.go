package host

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jackc/pgpassfile"

	"troupe/actors/coordinator"
	"troupe/gateway/auth"
	"troupe/sql/catalog"
	"troupe/storage/disk"
)

// Superuser is the user that a cluster is made with.
const Superuser = catalog.FirstRoleName

// Access is how the superuser reaches a cluster. It is kept in the data folder, as a pgpass file.
type Access struct {
	// Hosts has the address of the coordinator, and then that of the standby if there is one.
	Hosts    []string
	Port     int
	Password string
}

// PassFile returns the path of a data folder's pgpass file.
func PassFile(dir string) string { return filepath.Join(dir, "pgpass") }

// ReadAccess returns how to reach the cluster of a folder.
func ReadAccess(dir string) (a Access, err error) {
	file, err := pgpassfile.ReadPassfile(PassFile(dir))
	if err != nil {
		return a, err
	}
	for _, entry := range file.Entries {
		if port, err := strconv.Atoi(entry.Port); err == nil {
			a.Hosts, a.Port, a.Password = append(a.Hosts, entry.Hostname), port, entry.Password
		}
	}
	if len(a.Hosts) == 0 {
		return a, fmt.Errorf("%s names no port; remove it, or put back the line HOST:PORT:*:%s:PASSWORD", PassFile(dir), Superuser)
	}
	return a, nil
}

// SetPassword takes a password, or makes a random one if it is empty, and returns the form in which it is stored.
func (a *Access) SetPassword(password string) (verifier string, err error) {
	if strings.ContainsAny(password, "\r\n") || strings.TrimSpace(password) != password {
		return "", errors.New("the password must be one line, with no space at either end")
	}
	a.Password = cmp.Or(password, auth.RandomPassword())
	stored, err := auth.NewVerifier(a.Password)
	return stored.String(), err
}

// Write puts the pgpass file in a folder.
func (a Access) Write(dir string) error {
	escape := strings.NewReplacer(`\`, `\\`, `:`, `\:`).Replace
	var lines []byte
	for _, host := range a.Hosts {
		lines = fmt.Appendf(lines, "%s:%d:*:%s:%s\n", escape(host), a.Port, Superuser, escape(a.Password))
	}
	return disk.WriteFile(PassFile(dir), lines, nil)
}

// URL returns the connection string of the first database.
func (a Access) URL() string {
	var hosts []string
	mode := "disable"
	for _, host := range a.Hosts {
		if !net.ParseIP(host).IsLoopback() {
			mode = "require"
		}
		hosts = append(hosts, net.JoinHostPort(host, strconv.Itoa(a.Port)))
	}
	return fmt.Sprintf("postgres://%s@%s/%s?sslmode=%s", url.UserPassword(Superuser, a.Password), strings.Join(hosts, ","), coordinator.FirstDatabase, mode)
}
