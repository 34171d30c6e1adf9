package explain

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"troupe/slices/plan"
	"troupe/slices/progress"
)

// Summary is what follows the tree. A time that is 0 is left out.
type Summary struct {
	Planning, Execution time.Duration
	Advice              []progress.Advice
}

// object is a JSON object whose keys keep their order.
type object []field

type field struct {
	key   string
	value any
}

func (o *object) add(key string, value any) { *o = append(*o, field{key, value}) }

// write indents as PostgreSQL does. Calling json.Marshal for each level would copy a deep plan again and again.
func (o object) write(text *strings.Builder, indent string) {
	text.WriteString("{")
	for i, f := range o {
		text.WriteString(strings.Repeat(",", min(i, 1)) + "\n" + indent + `  "` + f.key + `": `)
		switch value := f.value.(type) {
		case object:
			value.write(text, indent+"  ")
		case []object:
			writeList(text, value, indent+"  ")
		default:
			var encoded strings.Builder
			encoder := json.NewEncoder(&encoded)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(value) // It is a string, a finite number or a list of strings.
			text.WriteString(strings.TrimSpace(encoded.String()))
		}
	}
	text.WriteString("\n" + indent + "}")
}

func writeList(text *strings.Builder, list []object, indent string) {
	text.WriteString("[")
	for i, o := range list {
		text.WriteString(strings.Repeat(",", min(i, 1)) + "\n" + indent + "  ")
		o.write(text, indent+"  ")
	}
	text.WriteString("\n" + indent + "]")
}

func milliseconds(d time.Duration) json.Number { return json.Number(Milliseconds(d)) }

// JSON returns a plan with the keys that PostgreSQL and Greenplum use.
func JSON(p *plan.Plan, options Options, summary Summary) string {
	w := walk(p, options)
	root, _ := w.tree(w.lines)
	all := object{{"Plan", root}, {"Optimizer", "Troupe"}}
	if summary.Planning > 0 {
		all.add("Planning Time", milliseconds(summary.Planning))
	}
	if summary.Execution > 0 {
		all.add("Execution Time", milliseconds(summary.Execution))
	}
	if len(summary.Advice) > 0 {
		var list []object
		for _, advice := range summary.Advice {
			list = append(list, object{{"Cause", advice.Cause}, {"Text", advice.Text}})
		}
		all.add("Advice", list)
	}
	var text strings.Builder
	writeList(&text, []object{all}, "")
	return text.String()
}

// tree returns the first line with those below it, and the lines that follow them.
func (w *printer) tree(lines []line) (object, []line) {
	top, rest := lines[0], lines[1:]
	o := w.identity(top)
	if w.Costs {
		o = append(o, field{"Startup Cost", 0}, field{"Total Cost", json.Number(strconv.FormatFloat(min(top.Cost/1000, math.MaxFloat64), 'f', 2, 64))},
			field{"Plan Rows", math.Round(min(w.estimate(top.Step), math.MaxFloat64))}, field{"Plan Width", math.Round(top.Width)})
	}
	if actual, ran := w.Actual[top.ID]; w.Actual != nil {
		if w.Timing {
			o = append(o, field{"Actual Startup Time", milliseconds(actual.FirstRow)}, field{"Actual Total Time", milliseconds(actual.End)})
		}
		o = append(o, field{"Actual Rows", actual.Rows}, field{"Actual Loops", min(actual.Workers, 1)})
		if ran && !top.hash {
			o = append(o, field{"Rows on All Segments", actual.TotalRows}, field{"Executor Memory", actual.Memory.Total >> 10}, field{"Spilled to Disk", actual.Spilled.Total >> 10})
		}
	}
	for _, detail := range top.Details {
		label, text, _ := strings.Cut(detail, ": ")
		if number, err := strconv.ParseInt(text, 10, 64); err == nil && strings.HasPrefix(label, "Rows ") {
			o.add(label, number)
		} else if label == "Output" || strings.HasSuffix(label, " Key") || strings.HasSuffix(label, " By") {
			o.add(label, items(text))
		} else {
			o.add(label, text)
		}
	}
	var inputs []object
	for len(rest) > 0 && rest[0].Depth > top.Depth {
		var input object
		input, rest = w.tree(rest)
		inputs = append(inputs, input)
	}
	if inputs != nil {
		o.add("Plans", inputs)
	}
	return o, rest
}

// identity takes a title apart.
func (w *printer) identity(l line) object {
	kind := l.Title
	for _, end := range []string{" on ", " using ", " ("} {
		kind, _, _ = strings.Cut(kind, end)
	}
	switch kind = strings.TrimSpace(kind); {
	case l.hash:
	case l.Op == plan.Motion:
		from := w.plan.Slices[l.Slice]
		return object{{"Node Type", kind[:strings.LastIndexByte(kind, ' ')]}, {"Senders", len(from.Segments)}, {"Receivers", len(w.plan.Slices[from.Parent].Segments)}, {"Slice", l.Slice}}
	case l.Op == plan.Join:
		o := object{{"Node Type", "Nested Loop"}, {"Join Type", strings.TrimSpace(joinNames[l.Join])}}
		if strings.HasPrefix(kind, "Hash") {
			o[0].value = "Hash Join"
		}
		if l.Join == plan.InnerJoin {
			o[1].value = "Inner"
		}
		return o
	case l.Op == plan.Aggregate:
		return object{{"Node Type", "Aggregate"}, {"Strategy", []string{"Plain", "Hashed"}[min(len(l.Keys), 1)]}, {"Partial Mode", []string{"Simple", "Partial", "Finalize"}[l.Stage]}}
	case l.Write != nil:
		return object{{"Node Type", kind}, {"Relation Name", l.Write.Table.Name}}
	case l.Table != nil:
		o := object{{"Node Type", kind}, {"Relation Name", l.Table.Name}, {"Alias", l.Name}}
		if l.Lookup != nil {
			o.add("Index Name", l.Table.Indexes[l.Lookup.Index].Name)
		}
		return o
	}
	return object{{"Node Type", kind}}
}

// items splits a list of expressions at the commas that are in no brackets or quotes.
func items(list string) (found []string) {
	depth, start, quote := 0, 0, byte(0)
	for i := range len(list) {
		switch c := list[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case c == ',' && depth == 0:
			found, start = append(found, strings.TrimSpace(list[start:i])), i+1
		}
	}
	return append(found, strings.TrimSpace(list[start:]))
}
