package fdist

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// serve returns a server of the folder "served", which has a file beside it and links to that.
func serve(t *testing.T) (s *Server, dir string) {
	t.Helper()
	dir = t.TempDir()
	served := filepath.Join(dir, "served")
	for _, err := range []error{
		os.Mkdir(served, 0o700), os.WriteFile(dir+"/outside.csv", []byte("private\n"), 0o600), os.WriteFile(served+"/a.csv", []byte("id,b\n1,\"x\ny\"\n"), 0o600),
		os.Symlink(dir+"/outside.csv", served+"/link.txt"), os.Symlink("..", served+"/up"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := os.OpenRoot(served)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = root.Close() }) // It was only a handle.
	return New(root, slog.New(slog.DiscardHandler)), dir
}

// ask sends the headers that Greenplum's segments do.
func ask(s *Server, method, path, body string, headers ...string) (status int, answer string) {
	r, w := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	headers = append([]string{"X-GP-PROTO", "1", "X-GP-XID", "7", "X-GP-CID", "0", "X-GP-SN", "0", "X-GP-SEGMENT-COUNT", "2", "X-GP-CSVOPT", "m1x34q34n0h1", "X-GP-SEQ", "1"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	s.ServeHTTP(w, r)
	text, _ := io.ReadAll(w.Body) // It is a buffer.
	return w.Code, string(text)
}

func TestALateSegmentGetsNoRowAgain(t *testing.T) {
	s, _ := serve(t)
	const end, number = "D\x00\x00\x00\x00", "\x00\x00\x00\x08\x00\x00\x00\x00\x00\x00\x00"
	for _, want := range []string{"F\x00\x00\x00\x05a.csv" + "O" + number + "\x05" + "L" + number + "\x02" + "D\x00\x00\x00\x081,\"x\ny\"\n" + end, end} {
		if _, got := ask(s, http.MethodGet, "/*.csv", ""); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if len(s.scans) > 0 {
		t.Error("the scan outlives its segments")
	}
}

func TestNothingOutsideTheFolderIsReached(t *testing.T) {
	s, dir := serve(t)
	for _, path := range []string{"/../outside.csv", "/%2e%2e/outside.csv", "/link.txt", "/*.txt", "/up/outside.csv", "/up/*", "/a.csv%20../outside.csv", "/" + dir + "/outside.csv"} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			if status, answer := ask(s, method, path, "added\n"); status == http.StatusOK {
				t.Errorf("%s %s: got %q", method, path, answer)
			}
		}
	}
	if text, err := os.ReadFile(dir + "/outside.csv"); string(text) != "private\n" {
		t.Errorf("the file outside has %q, %v", text, err)
	}
	if status, _ := ask(s, http.MethodGet, "/a.csv", "", "X-GP-PROTO", ""); status != http.StatusBadRequest {
		t.Errorf("a plain request gets %d", status)
	}
}

func TestAChunkIsWrittenOnceAndInOrder(t *testing.T) {
	s, dir := serve(t)
	for _, step := range []struct {
		sequence, rows string
		status         int
	}{{"1", "", 200}, {"2", "a\n", 200}, {"2", "a\n", 200}, {"4", "c\n", 400}, {"3", "b\n", 200}} {
		if status, answer := ask(s, http.MethodPost, "/out.txt", step.rows, "X-GP-PROTO", "0", "X-GP-SEQ", step.sequence); status != step.status {
			t.Errorf("chunk %s: got %d %s", step.sequence, status, answer)
		}
	}
	if text, err := os.ReadFile(dir + "/served/out.txt"); string(text) != "a\nb\n" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestAnotherSitesNameIsRefusedOnLoopback(t *testing.T) {
	ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	for host, want := range map[string]bool{"localhost:8080": false, "127.0.0.1": false, "site.example:8080": true} {
		if isRebound(httptest.NewRequestWithContext(ctx, http.MethodGet, "http://"+host+"/a.csv", nil)) != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
}
