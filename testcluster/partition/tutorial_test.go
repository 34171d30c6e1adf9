package partition

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"troupe/testcluster/cluster"
)

// pagePart matches a fenced block, a file's name, or an EXPLAIN in the text with what it is said to show.
var pagePart = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```|`([\\w-]+\\.csv)`|`(EXPLAIN [^`]*)` shows\\s`([^`]*)`")

func TestTheTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	conn, dir := cluster.Start(t, cluster.Options{Segments: 3}).Connect(t), t.TempDir()
	var file, answer string
	answers := 0
	for _, part := range pagePart.FindAllStringSubmatch(string(page), -1) {
		switch kind, text := part[1], part[2]; {
		case part[3] != "":
			file = filepath.Join(dir, part[3])
		case part[4] != "":
			if plan := cluster.Run(t, conn, part[4]); !strings.Contains(plan, part[5]) {
				t.Errorf("%s does not show %s:\n%s", part[4], part[5], plan)
			}
		case kind == "csv":
			if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		case kind == "sql":
			for sql := range strings.SplitSeq(strings.TrimSuffix(text, ";\n"), ";\n") {
				answer = cluster.Run(t, conn, strings.ReplaceAll(sql, "/srv/load", dir))
			}
		default:
			if answers++; answer+"\n" != text {
				t.Errorf("the page shows\n%sbut the answer is\n%s", text, answer)
			}
		}
	}
	if answers == 0 {
		t.Error("the page shows no answer")
	}
}
