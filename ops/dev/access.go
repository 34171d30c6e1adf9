package dev

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jackc/pgpassfile"

	"troupe/actors/coordinator"
	"troupe/storage/disk"
)

// Access is how the superuser reaches a cluster. It is kept in the data folder, as a pgpass file.
type Access struct {
	Port     int
	Password string
}

// PassFile returns the path of a data folder's pgpass file.
func PassFile(dir string) string { return filepath.Join(dir, "pgpass") }

// ReadAccess returns how to reach the cluster that was last started in a folder.
func ReadAccess(dir string) (a Access, err error) {
	file, err := pgpassfile.ReadPassfile(PassFile(dir))
	if err != nil {
		return a, err
	}
	for _, entry := range file.Entries {
		if a.Port, err = strconv.Atoi(entry.Port); err == nil {
			a.Password = entry.Password
			return a, nil
		}
	}
	return a, fmt.Errorf("%s names no port; remove it, or put back the line %s:PORT:*:%s:PASSWORD", PassFile(dir), Host, Superuser)
}

func (a Access) write(dir string) error {
	if strings.ContainsAny(a.Password, "\r\n") || strings.TrimSpace(a.Password) != a.Password {
		return errors.New("the password must be one line, with no space at either end")
	}
	escaped := strings.NewReplacer(`\`, `\\`, `:`, `\:`).Replace(a.Password)
	return disk.WriteFile(PassFile(dir), fmt.Appendf(nil, "%s:%d:*:%s:%s\n", Host, a.Port, Superuser, escaped), nil)
}

// URL returns the connection string of the first database.
func (a Access) URL() string {
	address := url.URL{Scheme: "postgres", User: url.UserPassword(Superuser, a.Password), Host: net.JoinHostPort(Host, strconv.Itoa(a.Port))}
	return address.JoinPath(coordinator.FirstDatabase).String() + "?sslmode=disable"
}
