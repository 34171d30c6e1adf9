package cli

import (
	"encoding/json"
	"strings"
	"text/tabwriter"

	"troupe/ops/terminal"

	"github.com/spf13/cobra"
)

// table lays out rows in columns.
func table(indent string, rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = terminal.Printable(cell)
		}
		_, _ = w.Write([]byte(indent + strings.Join(cells, "\t") + "\n")) // A Builder takes every write.
	}
	_ = w.Flush()
	return text.String()
}

func printJSON[T any](cmd *cobra.Command, value T) error {
	return json.NewEncoder(cmd.OutOrStdout()).Encode(value)
}
