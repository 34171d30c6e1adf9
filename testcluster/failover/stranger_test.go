package failover

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"troupe/actors/bus"
	"troupe/actors/node"
	"troupe/ops/host"
	"troupe/testcluster/cluster"
)

// pingWithoutKeys reports what one of a host's NATS ports says to a client that has no certificate.
func pingWithoutKeys(t *testing.T, endpoint string, secure, greets bool) string {
	conn, err := net.Dial("tcp", endpoint)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(cluster.Patience)) // Without it the test's own timeout serves.
	if greets {
		if _, err := bufio.NewReader(conn).ReadString('\n'); err != nil {
			t.Fatal(err)
		}
	}
	if secure {
		conn = tls.Client(conn, &tls.Config{InsecureSkipVerify: true})
	}
	_, _ = io.WriteString(conn, "CONNECT {}\r\nSUB > 1\r\nPING\r\n") // The server may have hung up.
	said, _ := io.ReadAll(io.LimitReader(conn, 200))
	return string(said)
}

func TestStrangersAreRefused(t *testing.T) {
	t.Parallel()
	h := cluster.StartHosts(t, 3, 3)
	id, err := host.ReadIdentity(h.Folder(2))
	if err != nil {
		t.Fatal(err)
	}
	for offset := 1; offset < bus.Ports; offset++ {
		for _, secure := range []bool{false, true} {
			if said := pingWithoutKeys(t, fmt.Sprintf("%s:%d", id.Address, id.Port+offset), secure, offset < bus.Ports-1); strings.Contains(said, "PONG") || strings.Contains(said, "MSG") || strings.Contains(said, "INFO") {
				t.Errorf("port +%d said %q to a client with no keys", offset, said)
			}
		}
	}
	h.Kill(2)
	refused := func(dir, reason string) {
		t.Helper()
		cluster.Troupe(t, false, []string{"node", "--data", dir}, reason)
	}
	other := t.TempDir()
	hosts := strings.Join([]string{h.Address(0), h.Address(1), h.Address(2)}, ",")
	cluster.Troupe(t, true, []string{"init", "--dir", other, "--hosts", hosts, "--port", fmt.Sprint(id.Port)})
	refused(filepath.Join(other, id.Address), "cannot join: host "+h.Address(0)[:len(id.Address)-1])
	refused(other, "is not a host's folder")
	cluster.Troupe(t, false, []string{"dev", "--data", h.Folder(2)}, "troupe node")

	own, foreign := node.SegmentDir(h.Folder(2), 2), node.SegmentDir(filepath.Join(other, id.Address), 2)
	if err := os.Rename(own, foreign); err != nil {
		t.Fatal(err)
	}
	refused(filepath.Join(other, id.Address), "and not segment 2 of cluster")
	later := id
	later.Format++
	if err := errors.Join(os.Rename(foreign, own), later.Write(h.Folder(2))); err != nil {
		t.Fatal(err)
	}
	refused(h.Folder(2), "has format version 2")
}

func TestInitSaysWhatAFailureCostsAndRefusesMistakes(t *testing.T) {
	dir := t.TempDir()
	for hosts, reason := range map[string]string{"a,a": "named twice", "a,../b": "not the name", "0.0.0.0": "not the name", "a,,b": "not the name"} {
		cluster.Troupe(t, false, []string{"init", "--dir", dir, "--hosts", hosts}, reason)
	}
	cluster.Troupe(t, false, []string{"init", "--dir", dir, "--hosts", "a", "--port", "65535"}, "from 1 to 65532")
	cluster.Troupe(t, true, []string{"init", "--dir", dir, "--hosts", "a,b"}, "no mirrors and no standby")
	cluster.Troupe(t, false, []string{"init", "--dir", dir, "--hosts", "a,b"}, "is not empty")
}
