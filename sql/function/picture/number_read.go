package picture

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// numberReader collects the sign and digits of a text, as each place of a template asks for them.
type numberReader struct {
	*Number
	rest   string
	sign   byte
	digits []byte
	// whole and fraction count the digits on each side of the point.
	whole, fraction int
	afterPoint      bool
}

// Read is to_number. It passes over most of what does not fit the template.
func (n *Number) Read(text string) (types.Decimal, error) {
	switch {
	case n.Scientific:
		return types.Decimal{}, sqlerr.New(sqlerr.FeatureNotSupported, `"EEEE" not supported for input`)
	case n.roman:
		return types.Decimal{}, sqlerr.New(sqlerr.FeatureNotSupported, `"RN" not supported for input`)
	}
	r := numberReader{Number: n, rest: text, sign: ' '}
	for i := 0; i < len(n.items) && r.rest != ""; i++ {
		r.take(n.items[i].key)
	}
	d, err := types.ParseDecimal(string(r.sign) + strings.TrimSuffix(string(r.digits), "."))
	if err != nil {
		return d, err
	}
	bounds, boundsErr := types.Lookup("numeric", []int32{int32(max(n.places+r.fraction, 1)), int32(r.fraction)})
	if d, err = bounds.FitDecimal(d); boundsErr != nil || err != nil || !n.shifts {
		return d, cmp.Or(boundsErr, err)
	}
	factor, err := types.NewDecimal(10, 0).Pow(types.NewDecimal(int64(-n.Shift), 0))
	if err != nil {
		return d, err
	}
	return d.Mul(factor)
}

// next reports whether the text goes on with one of some characters.
func (r *numberReader) next(characters string) bool {
	return r.rest != "" && strings.IndexByte(characters, r.rest[0]) >= 0
}

func (r *numberReader) advance() {
	_, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
}

func (r *numberReader) skipDecoration() {
	if !r.next("0123456789.,+-") {
		r.advance()
	}
}

func (r *numberReader) take(key string) {
	switch key {
	case "":
		r.advance()
	case "9", "0", ".", "D":
		r.place(key == "9" || key == "0")
		r.advance()
	case ",", "G":
		if !r.trim && r.next(",") {
			r.advance()
		}
	case "L":
		r.skipDecoration()
	case "TH":
		if !r.point {
			r.skipDecoration()
			r.skipDecoration()
		}
	case "MI", "PL", "SG":
		if key != "PL" && r.next("-") || key != "MI" && r.next("+") {
			r.sign, r.rest = r.rest[0], r.rest[1:]
		} else {
			r.skipDecoration()
		}
	}
}

// place reads up to the character that a place stands for, and leaves the caller to pass it.
func (r *numberReader) place(isDigitPlace bool) {
	r.rest = strings.TrimPrefix(r.rest, " ")
	if r.sign == ' ' && isDigitPlace && r.whole+r.fraction == 0 && (r.next("+-") || r.brackets && r.next("<")) {
		r.sign, r.rest = strings.Replace(r.rest[:1], "<", "-", 1)[0], r.rest[1:]
	}
	taken := r.next("0123456789") || r.point && !r.afterPoint && r.next(".")
	switch {
	case !taken:
	case r.rest[0] == '.':
		r.afterPoint = true
	case !r.afterPoint:
		r.whole++
	case r.fraction == r.Scale:
		return
	default:
		r.fraction++
	}
	if taken {
		r.digits = append(r.digits, r.rest[0])
	}
	switch {
	case r.sign != ' ' || r.whole+r.fraction == 0:
	case r.anchored && taken && len(r.rest) > 1 && (r.rest[1] == '-' || r.rest[1] == '+'):
		r.sign, r.rest = r.rest[1], r.rest[1:]
	case !r.anchored && !taken && (r.plus || r.minus) && r.next("+-"):
		r.sign = r.rest[0]
	}
}
