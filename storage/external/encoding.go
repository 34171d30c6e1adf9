package external

import (
	"golang.org/x/text/encoding/charmap"

	"troupe/sql/charset"
)

func findEncoding(name string) (*charmap.Charmap, error) {
	table, known, err := charset.Find(name)
	if !known {
		return nil, invalidOption(`argument to option "encoding" must be a valid encoding name`).WithHint(charset.Hint)
	}
	return table, err
}
