package jsonb

import (
	"encoding/binary"
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types/jsontext"
)

// MaxBytes is the size of the largest value, as in PostgreSQL.
const MaxBytes = 1<<28 - 1

var errTooLarge = sqlerr.New(sqlerr.ProgramLimitExceeded, "total size of a jsonb value exceeds the maximum of %d bytes", MaxBytes)

// Builder writes stored values. Begin starts one, and Finish reports any limit that it has passed. Its buffers are reused.
type Builder struct {
	out   []byte
	first int
	open  []container
	// children are the finished ones of all open containers.
	children []child
	err      error
}

type container struct {
	kind              jsontext.Kind
	start, firstChild int
	// next is where the child that is being written starts.
	next int
}

// child has offsets from its container's start.
type child struct{ start, end, height uint32 }

// Begin starts a value at the end of dst.
func (b *Builder) Begin(dst []byte) {
	*b = Builder{out: append(dst, version), first: len(dst), open: b.open[:0], children: b.children[:0]}
}

// Finish returns Begin's dst with the value appended.
func (b *Builder) Finish() ([]byte, error) { return b.out, b.err }

// Open starts an array or an object.
func (b *Builder) Open(kind jsontext.Kind) {
	b.open = append(b.open, container{kind, len(b.out), len(b.children), len(b.out)})
}

// Key starts a member of the open object. Of members with the same key, the last is kept.
func (b *Builder) Key(key []byte) {
	if b.err == nil {
		b.out = append(binary.AppendUvarint(b.out, uint64(len(key))), key...)
	}
}

// Add writes a whole value.
func (b *Builder) Add(v Value) {
	if b.err == nil {
		b.out = append(b.out, v...)
		b.finishChild(v.height())
	}
}

// Member writes a key and its value.
func (b *Builder) Member(key []byte, v Value) {
	b.Key(key)
	b.Add(v)
}

func (b *Builder) finishChild(height int) {
	switch {
	case len(b.out)-b.first > MaxBytes:
		b.err = errTooLarge
	case height > jsontext.MaxDepth:
		b.err = jsontext.ErrTooDeep
	case len(b.open) > 0:
		parent := &b.open[len(b.open)-1]
		b.children = append(b.children, child{uint32(parent.next - parent.start), uint32(len(b.out) - parent.start), uint32(height)})
		parent.next = len(b.out)
	}
}

// Close ends the innermost open container.
func (b *Builder) Close() {
	c := b.open[len(b.open)-1]
	if b.open = b.open[:len(b.open)-1]; b.err != nil {
		return
	}
	children := b.children[c.firstChild:]
	if c.kind == jsontext.Object {
		children = b.sortMembers(c.start, children)
	}
	width := 4
	if size := len(b.out) - c.start; size < 1<<8 {
		width = 1
	} else if size < 1<<16 {
		width = 2
	}
	put := func(n uint32) { b.out = binary.LittleEndian.AppendUint32(b.out, n)[:len(b.out)+width] }
	var height uint32
	for _, child := range children {
		if c.kind == jsontext.Object {
			put(child.start)
		}
		put(child.end)
		height = max(height, child.height)
	}
	put(uint32(len(children)))
	b.out = append(binary.LittleEndian.AppendUint16(b.out, uint16(height+1)), byte(c.kind)|byte(width)<<widthShift)
	b.children = b.children[:c.firstChild]
	b.finishChild(int(height + 1))
}

// sortMembers also drops those whose key comes again. It moves bytes only if that halves them, so all the moving takes linear time.
func (b *Builder) sortMembers(start int, members []child) []child {
	data := b.out[start:]
	byKey := func(x, y child) int {
		xKey, _ := splitMember(data[x.start:x.end])
		yKey, _ := splitMember(data[y.start:y.end])
		return compareKeys(xKey, yKey)
	}
	slices.SortFunc(members, func(x, y child) int {
		if order := byKey(x, y); order != 0 {
			return order
		}
		return int(y.start) - int(x.start)
	})
	members = slices.CompactFunc(members, func(x, y child) bool { return byKey(x, y) == 0 })
	used := 0
	for _, member := range members {
		used += int(member.end - member.start)
	}
	if 2*used < len(data) {
		kept := make([]byte, 0, used)
		for i, member := range members {
			members[i].start = uint32(len(kept))
			kept = append(kept, data[member.start:member.end]...)
			members[i].end = uint32(len(kept))
		}
		b.out = append(b.out[:start], kept...)
	}
	return members
}

// Parse appends the stored value of a JSON text.
func (b *Builder) Parse(dst, text []byte) ([]byte, error) {
	b.Begin(dst)
	var buffer [64]byte
	key := buffer[:0]
	err := jsontext.Scan(text, func(kind jsontext.Kind, token []byte) (err error) {
		switch kind {
		case jsontext.Array, jsontext.Object:
			b.Open(kind)
		case jsontext.Close:
			b.Close()
		case jsontext.Key:
			key, err = jsontext.Unquote(key[:0], token)
			b.Key(key)
		case jsontext.String:
			b.out, err = jsontext.Unquote(b.out, token)
		case jsontext.Number:
			b.out, err = AppendNumberText(b.out, token)
		}
		if kind.IsScalar() {
			b.out = append(b.out, byte(kind))
			b.finishChild(0)
		}
		if err != nil {
			return err
		}
		return b.err
	})
	return b.out, err
}
