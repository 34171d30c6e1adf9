package external

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"troupe/sql/charset"
	"troupe/sql/vector"
)

// readAll returns the rows, and then the bad rows with their lines.
func readAll(t *testing.T, f Format, inputs ...Input) string {
	t.Helper()
	rejects := NewRejects(&RejectLimit{Count: 1 << 30, Logging: Logged})
	all, batch := newBatch(twoTexts), newBatch(twoTexts)
	for _, in := range inputs {
		in.External, in.Rejects = true, rejects
		r, err := NewReader(in, f, "t", twoTexts)
		for err == nil {
			err = r.Read(batch, vector.BatchRows)
			all.Append(batch)
		}
		if !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
	}
	text := show(all, nil)
	for _, row := range rejects.Rows {
		text += fmt.Sprintf("\n%d %s %q", row.Line, row.Message, row.Raw)
	}
	return text
}

// The data is random punctuation, so every state of a quote or an escape falls on some cut.
func TestPartsReadAsTheWholeDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 2))
	for range 800 {
		list := []string{"delimiter=,", "delimiter=, escape=off header", "format=csv", "format=csv header", `format=csv escape=\`}[random.IntN(5)]
		f, err := NewFormat(options(list), charset.Encoding{})
		if err != nil {
			t.Fatal(err)
		}
		ending := []string{"\n", "\r\n", "\r"}[random.IntN(3)]
		pieces := []string{"x", "x,y" + ending, "x,y" + ending, ",", `"`, `\`, "\n", "\r", ending, `"p` + ending + `q",z` + ending, `\.` + ending}
		data := []string{"a,b" + ending, ending + "a,b" + ending}[random.IntN(10)/9]
		for range random.IntN(40) {
			data += pieces[random.IntN(len(pieces))]
		}
		parts := make([]Input, 2+random.IntN(9))
		for i := range parts {
			if parts[i], err = f.Part(strings.NewReader(data), int64(len(data)), i, len(parts)); err != nil {
				t.Fatal(err)
			}
		}
		if got, want := readAll(t, f, parts...), readAll(t, f, Input{Data: strings.NewReader(data)}); got != want {
			t.Fatalf("%s, %d parts of %q:\n got %q\nwant %q", list, len(parts), data, got, want)
		}
	}
}
