package jsonb

import "troupe/sql/types/jsontext"

// AppendText appends the text form.
func (v Value) AppendText(dst []byte) []byte {
	p := printer{out: dst}
	p.print(v, 0)
	return p.out
}

// AppendPlain appends a string's characters, or the text form of any other value.
func (v Value) AppendPlain(dst []byte) []byte {
	if v.Kind() == jsontext.String {
		return append(dst, v.Scalar()...)
	}
	return v.AppendText(dst)
}

// AppendIndented appends the text of jsonb_pretty. That can be thousands of times the value's size, so it stops indenting once dst passes a limit.
func (v Value) AppendIndented(dst []byte, limit int) []byte {
	p := printer{out: dst, indentedUpTo: limit}
	p.print(v, 0)
	return p.out
}

type printer struct {
	out []byte
	// indentedUpTo is 0 for text on one line.
	indentedUpTo int
}

func (p *printer) print(v Value, level int) {
	switch kind := v.Kind(); kind {
	case jsontext.String:
		p.out = jsontext.Quote(p.out, v.Scalar())
	case jsontext.Number:
		p.out = append(p.out, v.Scalar()...)
	case jsontext.Array:
		p.out = append(p.out, '[')
		for i, count := 0, v.Len(); i < count; i++ {
			p.separate(i, level+1)
			p.print(v.element(i, count), level+1)
		}
		p.separate(0, level)
		p.out = append(p.out, ']')
	case jsontext.Object:
		p.out = append(p.out, '{')
		for i, count := 0, v.Len(); i < count; i++ {
			key, value := v.member(i, count)
			p.separate(i, level+1)
			p.out = append(jsontext.Quote(p.out, key), ": "...)
			p.print(value, level+1)
		}
		p.separate(0, level)
		p.out = append(p.out, '}')
	default:
		p.out = append(p.out, [...]string{jsontext.Null: "null", jsontext.False: "false", jsontext.True: "true"}[kind]...)
	}
}

// separate writes what comes before a container's i-th child.
func (p *printer) separate(i, level int) {
	if i > 0 {
		p.out = append(p.out, ',')
	}
	if len(p.out) <= p.indentedUpTo && p.indentedUpTo > 0 {
		p.out = append(p.out, '\n')
		for range level {
			p.out = append(p.out, "    "...)
		}
	} else if i > 0 {
		p.out = append(p.out, ' ')
	}
}
