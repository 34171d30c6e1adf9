package external

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"troupe/sql/charset"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

var (
	twoTexts   = []Column{{Name: "a", Type: types.Text}, {Name: "b", Type: types.Text}}
	idAndTexts = []Column{{"id", types.Int4, true}, {Name: "b", Type: types.Text}}
)

// options reads a list such as "format=csv header force_null:b".
func options(list string) (parsed []Option) {
	for word := range strings.FieldsSeq(list) {
		var o Option
		if o.Name, o.Value, o.HasValue = strings.Cut(word, "="); !o.HasValue {
			if name, column, isList := strings.Cut(word, ":"); isList {
				o = Option{Name: name, Columns: []string{column}}
			}
		}
		parsed = append(parsed, o)
	}
	return parsed
}

func newBatch(columns []Column) *vector.Batch {
	var columnTypes []types.Type
	for _, c := range columns {
		columnTypes = append(columnTypes, c.Type)
	}
	return vector.NewBatch(columnTypes)
}

func load(source io.Reader, list string, columns []Column) (*vector.Batch, error) {
	f, err := NewFormat(options(list), charset.Encoding{})
	if err != nil {
		return nil, err
	}
	r, err := NewReader(Input{Data: source}, f, "t", columns)
	all, batch := newBatch(columns), newBatch(columns)
	for err == nil {
		err = r.Read(batch, 2)
		all.Append(batch)
	}
	if errors.Is(err, io.EOF) {
		return all, nil
	}
	return nil, err
}

func unload(batch *vector.Batch, list string, columns []Column) (string, error) {
	f, err := NewFormat(options(list), charset.Encoding{})
	if err != nil {
		return "", err
	}
	var out strings.Builder
	w, err := NewWriter(&out, f, columns)
	if err == nil {
		err = w.Write(batch)
	}
	return out.String(), err
}

// show gives the rows of text columns as "a|b;", or an error's code.
func show(batch *vector.Batch, err error) string {
	if err != nil {
		return string(sqlerr.From(err).Code)
	}
	var rows string
	for row := range batch.Rows {
		var values []string
		for _, column := range batch.Cols {
			if column.IsNull(row) {
				values = append(values, "NULL")
			} else {
				values = append(values, string(column.Bytes(row)))
			}
		}
		rows += strings.Join(values, "|") + ";"
	}
	return rows
}

func TestRead(t *testing.T) {
	for _, test := range []struct{ options, data, want string }{
		{"", "", ""},
		{"", "a\t\\N\n\t\\\\N\n", `a|NULL;|\N;`},
		{"", "\\t\\n\\101\\x42\\xg\\q\ta\\\tb\\\nc\\", "\t\nABxgq|a\tb\nc;"},
		{"", "a\tb\\\\\nc\td\\\\\ne\tf\\\ng\n", "a|b\\;c|d\\;e|f\ng;"},
		{"", "a\tb\n\\.\nignored", "a|b;"},
		{"", "a\t\\.b\n", "22P04"},
		{"", "a\tb\r\n\\.\nc\td\r\n", "22P04"},
		{"", "a\t\\377\n", "22021"},
		{"", "a\t\\0\n", "22021"},
		{"", "a\tb\nc\td\r\n", "22P04"},
		{"", "a\tb\r\nc\td\n", "22P04"},
		{"delimiter=| null=", "|x\n", "NULL|x;"},
		{"format=csv", "\"a,\"\"\r\nb\",\n\"\",x\"y,\"z\n", "a,\"\r\nb|NULL;|xy,z;"},
		{"format=csv", "\\.,\"\n\\.\n\"\n\\.\nignored", "\\.|\n\\.\n;"},
		{"format=csv", "a,b\nc,\"d\n", "22P04"},
		{"format=csv", "a,5\" nail\nb,7\" nail\n", "22P04"},
		{"format=csv", "a, \"b\nc\"\n", "a| b\nc;"},
		{"header", "b\tother\nx\ty\n", "x|y;"},
		{`format=csv quote=' escape=\`, "a,b\n'\\'\n\\\\',\\'x\\y'\n", "a|b;'\n\\|\\x\\y;"},
		{"format=csv force_not_null:a force_null:b", ",\"\"\n", "|NULL;"},
		{"format=csv null=NA force_not_null:a", "NA,NA\n,\"NA\"\n", "NA|NULL;|NA;"},
		{"header", "anything\nx\ty\n", "x|y;"},
		{"header", "", ""},
		{"header=match format=csv", "a,\"b\"\nx,y\n", "x|y;"},
		{"header=match", "b\ta\n", "22P04"},
		{"header=match", "a\tb\tc\n", "22P04"},
		{"header=match", "", "22P04"},
		{"encoding=Windows-1252", "\xe9\t\x80\n", "é|€;"},
		{"encoding=WIN1252", "a\t\x81\n", "22P05"},

		{"format=json", "", "22023"},
		{"format=csv format=csv", "", "42601"},
		{"colour=red", "", "42601"},
		{"delimiter", "", "42601"},
		{"header=maybe", "", "42601"},
		{"delimiter=ab", "", "0A000"},
		{"delimiter=n", "", "22023"},
		{"delimiter=N", "", "0A000"},
		{"quote='", "", "0A000"},
		{"format=csv quote=,", "", "22023"},
		{"format=csv force_quote:a", "", "0A000"},
		{"format=csv force_null:c", "", "42P10"},
		{"encoding=klingon", "", "22023"},
		{"format=binary", "", "22P04"},
	} {
		for _, source := range []io.Reader{iotest.DataErrReader(strings.NewReader(test.data)), iotest.OneByteReader(strings.NewReader(test.data))} {
			if got := show(load(source, test.options, twoTexts)); got != test.want {
				t.Errorf("%s %q: got %q, want %q", test.options, test.data, got, test.want)
			}
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, list := range []string{"delimiter=, header=match", "format=csv header=match"} {
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			for _, tail := range []string{"", ending, ending + ending + "  " + ending, ending + `\.`, ending + `\.` + ending, ending + "\\.\n"} {
				data := byteOrderMark + strings.Join([]string{"a,b", "1,é", "2,x"}, ending) + tail
				if got := show(load(strings.NewReader(data), list, twoTexts)); got != "1|é;2|x;" {
					t.Errorf("%s %q: got %q", list, data, got)
				}
			}
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for _, test := range []struct{ options, data, code, context, hint string }{
		{"", "1\ta\n2\tb\nx\tc\n", "22P02", `line 3, column id: "x"`, ""},
		{"format=csv", "1,a\n2,\"\n\"\n,c\n", "23502", `line 4: ",c"`, ""},
		{"", "1\ta\t" + strings.Repeat("é", 99), "22P04", `line 1: "1	a	` + strings.Repeat("é", 48) + `..."`, "Expected 2 fields"},
		{"", "ID\tb\n", "22P02", `line 1, column id: "ID"`, "HEADER"},
		{"", "1,a\n", "22P02", `line 1, column id: "1,a"`, "DELIMITER ','"},
		{"format=csv", "1;a\n", "22P02", `line 1, column id: "1;a"`, "DELIMITER ';'"},
		{"delimiter=,", "\"1\",a\n", "22P02", `line 1, column id: ""1""`, "FORMAT csv"},
		{"delimiter=|", "1|a|\n", "22P04", `line 1: "1|a|"`, "ends with a delimiter"},
		{"format=csv", "1,a\r\n\r\nx,b\r\n", "22P02", `line 3, column id: "x"`, ""},
		{"format=csv header", "Sales\nID,B\n", "22P04", `line 2: "ID,B"`, "title"},
		{"format=csv", "Sales 2024\nid,b\n", "22P02", `line 1, column id: "Sales 2024"`, "title"},
		{"format=csv delimiter=;", "1,5;a\n", "22P02", `line 1, column id: "1,5"`, "decimal comma"},
		{"format=csv", "1,5,a\n", "22P04", `line 1: "1,5,a"`, "decimal comma"},
		{"format=csv header", "B,id\n1,2\n", "22P04", `line 1: "B,id"`, "order"},
		{"format=csv", "1,a\nN/A,b\n", "22P02", `line 2, column id: "N/A"`, "NULL 'N/A'"},
		{"encoding=win1252", byteOrderMark + "1\ta\n", "22P04", "line 1", "UTF8"},
		{"", "1\ta\n2\tcaf\xe9\n", "22021", "line 2", "ENCODING"},
		{"header", "\xff\xfe1\x00\r\x00\n\x00", "22021", "line 1", "UTF-16"},
		{"", "1\x00\t\x00a\x00", "22021", "line 1", "UTF-16"},
		{"format=csv", "\x1f\x8b\x08\x00\"", "22021", "line 1", "gzip"},
	} {
		_, err := load(strings.NewReader(test.data), test.options, idAndTexts)
		e := sqlerr.From(err)
		if e == nil || string(e.Code) != test.code || e.Context != "COPY t, "+test.context ||
			!strings.Contains(e.Hint, test.hint) || (e.Hint == "") != (test.hint == "") {
			t.Errorf("%s %q: got %#v", test.options, test.data, e)
		}
	}
}

func TestHeaderWithSomeNamesMisplaced(t *testing.T) {
	columns := []Column{{Name: "low", Type: types.Text}, {Name: "name", Type: types.Text}, {Name: "high", Type: types.Text}}
	for header, want := range map[string]string{"High,label,Low": "22P04", "low,label,high": "1|a|2;", "low,low,low": "1|a|2;"} {
		if got := show(load(strings.NewReader(header+"\n1,a,2\n"), "format=csv header", columns)); got != want {
			t.Errorf("%s: got %q, want %q", header, got, want)
		}
	}
}

func TestFailingSourceIsNotAnEnd(t *testing.T) {
	for _, data := range []string{"", "a\tb", "a\tb\n", "a\tb\r"} {
		source := io.MultiReader(strings.NewReader(data), iotest.ErrReader(sqlerr.New(sqlerr.QueryCanceled, "canceled")))
		if got := show(load(source, "", twoTexts)); got != "57014" {
			t.Errorf("%q: got %q", data, got)
		}
	}
}

// repeating is an endless source.
type repeating struct {
	data []byte
	at   int
}

func (r *repeating) Read(p []byte) (int, error) {
	n := copy(p, r.data[r.at:])
	r.at = (r.at + n) % len(r.data)
	return n, nil
}

func TestLineLimit(t *testing.T) {
	long := strings.Repeat("x", 5*initialBufferBytes)
	if got := show(load(strings.NewReader("a\tb\n"+long+"\tc\nd\te"), "", twoTexts)); got != "a|b;"+long+"|c;d|e;" {
		t.Errorf("got %d bytes", len(got))
	}
	if testing.Short() {
		t.Skip("the rest fills the largest buffer")
	}
	if got := show(load(&repeating{data: []byte(long)}, "", twoTexts)); got != "54000" {
		t.Errorf("got %q", got)
	}
}

func TestWrite(t *testing.T) {
	batch := newBatch(twoTexts)
	batch.AppendValues(types.TextValue(""), types.Null)
	batch.AppendValues(types.TextValue("é,\"\\"), types.TextValue("\t\n\x01"))
	for list, want := range map[string]string{
		"header":                      "a\tb\n\t\\N\né,\"\\\\\t\\t\\n\x01\n",
		"delimiter=, encoding=latin1": ",\\N\n\xe9\\,\"\\\\,\\t\\n\x01\n",
		"format=csv":                  "\"\",\n\"é,\"\"\\\",\"\t\n\x01\"\n",
		`format=csv escape=\ null=NA`: ",NA\n\"é,\\\"\\\\\",\"\t\n\x01\"\n",
		"format=csv quote=' delimiter=; null=NA header force_quote:a": "a;b\n'';NA\n'é,\"\\';'\t\n\x01'\n",
		"encoding=koi8r":          "22P05",
		"header=match":            "0A000",
		"format=csv force_null:a": "0A000",
	} {
		got, err := unload(batch, list, twoTexts)
		if err != nil {
			got = show(nil, err)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", list, got, want)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", ",", "\t", "\n", "\r", `"`, "'", `\`, `\.`, `\N`, " ", "|"}
	for range 2000 {
		list := []string{"", "delimiter=| header", "format=csv", `format=csv quote=' escape=\ null=a`}[random.IntN(4)]
		columns := twoTexts[:1+random.IntN(2)]
		batch := newBatch(columns)
		for range random.IntN(6) {
			row := make([]types.Value, len(columns))
			for i := range row {
				row[i].Null = random.IntN(6) == 0
				for range random.IntN(4) {
					row[i].Bytes += pieces[random.IntN(len(pieces))]
				}
			}
			batch.AppendValues(row...)
		}
		data, err := unload(batch, list, columns)
		if got, want := show(load(strings.NewReader(data), list, columns)), show(batch, err); got != want {
			t.Fatalf("%s %q: got %q, want %q", list, data, got, want)
		}
	}
}

// orderLines returns a reader of endless rows shaped like TPC-H's lineitem.
func orderLines(t testing.TB, csv bool) (r Reader, batch *vector.Batch, lineBytes int) {
	line, list := "4200097|155190|7706|1|17.00|21168.23|0.04|0.02|N|O|1996-03-13|1996-02-12|1996-03-22|DELIVER IN PERSON|TRUCK|", "delimiter=|"
	if csv {
		line, list = line+"\"slyly bold, regular pinto beans\"\n", list+" format=csv"
	} else {
		line += "slyly bold, regular pinto beans\n"
	}
	const lengthHeader = 4
	money := types.Type{OID: types.NumericOID, Mod: 15<<16 | 2 + lengthHeader}
	char := func(n int32) types.Type { return types.Type{OID: types.CharOID, Mod: n + lengthHeader} }
	var columns []Column
	for _, columnType := range []types.Type{
		types.Int8, types.Int4, types.Int4, types.Int4, money, money, money, money,
		char(1), char(1), types.Date, types.Date, types.Date, char(25), char(10), {OID: types.VarcharOID, Mod: 44 + lengthHeader},
	} {
		columns = append(columns, Column{Type: columnType, NotNull: true})
	}
	f, err := NewFormat(options(list), charset.Encoding{})
	if err == nil {
		r, err = NewReader(Input{Data: &repeating{data: bytes.Repeat([]byte(line), 1000)}}, f, "t", columns)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r, newBatch(columns), len(line)
}

func TestReadingAllocatesNothing(t *testing.T) {
	for _, csv := range []bool{false, true} {
		r, batch, _ := orderLines(t, csv)
		allocations := testing.AllocsPerRun(5, func() {
			if err := r.Read(batch, vector.BatchRows); err != nil {
				t.Fatal(err)
			}
		})
		if allocations > 0 {
			t.Errorf("csv %v: %v allocations a batch", csv, allocations)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for name, csv := range map[string]bool{"text": false, "csv": true} {
		b.Run(name+"/split", func(b *testing.B) {
			reader, _, lineBytes := orderLines(b, csv)
			r := reader.(*textReader)
			b.SetBytes(int64(lineBytes))
			for b.Loop() {
				if r.readLine() != nil || r.split(r.line) != nil {
					b.Fatal("bad line")
				}
			}
		})
		b.Run(name+"/convert", func(b *testing.B) {
			r, batch, lineBytes := orderLines(b, csv)
			b.SetBytes(int64(lineBytes) * vector.BatchRows)
			for b.Loop() {
				if err := r.Read(batch, vector.BatchRows); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
