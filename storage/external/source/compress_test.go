package source

import (
	"bytes"
	"io"
	"strings"
	"testing"
)

func TestEveryTruncationIsAnError(t *testing.T) {
	text := strings.Repeat("1,some text\n2,more\n", 50)
	for _, compression := range []Compression{Gzip, Zstd} {
		var file bytes.Buffer
		for range 2 {
			w, err := compression.Writer(&file)
			if err == nil {
				_, err = io.WriteString(w, text)
			}
			if err != nil || w.Close() != nil {
				t.Fatal(err)
			}
		}
		name := "rows" + string(compression)
		for size := range file.Len() + 1 {
			var got []byte
			contents, err := Decompress(name, bytes.NewReader(file.Bytes()[:size]), true)
			if err == nil {
				got, err = io.ReadAll(contents)
			}
			if size > 0 && size%(file.Len()/2) == 0 { // A stream ends here.
				if err != nil || string(got) != strings.Repeat(text, 2*size/file.Len()) {
					t.Errorf("%s of %d bytes: got %d bytes and %v", name, size, len(got), err)
				}
			} else if err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s cut at %d of %d bytes: got %v", name, size, file.Len(), err)
			}
		}
	}
}
