package cli

import (
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"troupe/ops/backup"
	"troupe/ops/host"
	"troupe/ops/terminal"
)

func backupCommand() *cobra.Command {
	var t target
	var place string
	cmd := &cobra.Command{
		Use: "backup --to DIR", Short: "Copy one consistent snapshot of a running cluster to a folder", Args: cobra.NoArgs,
		Long: "Copy one consistent snapshot of a running cluster to a folder on this machine. Nobody waits for it.\n" +
			"A later backup to the same folder copies only new files, and keeps the earlier ones.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := t.connect(cmd.Context())
			if err != nil {
				return err
			}
			defer hangUp(conn)
			s, err := backup.Take(cmd.Context(), conn.PgConn(), place)
			if err != nil {
				return err
			} else if t.json {
				return printJSON(cmd, s)
			}
			cmd.Printf("Backup %s of %d segments is in %s. Copied %d of its %d files, %s of %s.\n",
				s.Name, s.Segments, terminal.Printable(place), s.CopiedFiles, s.Files, humanize.IBytes(uint64(s.CopiedBytes)), humanize.IBytes(uint64(s.Bytes)))
			return nil
		},
	}
	t.addFlags(cmd)
	cmd.Flags().StringVar(&place, "to", "", "the folder for backups")
	required(cmd, "to")
	return cmd
}

func restoreCommand() *cobra.Command {
	var place, name, dir string
	cmd := &cobra.Command{
		Use: "restore --from DIR --data DIR", Short: "Verify a backup, and make a cluster's folders of it", Args: cobra.NoArgs,
		Long: "Verify a backup, and put it in an empty folder for \"troupe dev\", or in one that \"troupe init\" has just made.\n" +
			"The password is that of \"troupe init\", or else TROUPE_PASSWORD, or else the one that the cluster had.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			password := os.Getenv(passwordVariable)
			s, err := backup.Restore(place, name, dir, password)
			if err != nil {
				return err
			}
			cmd.Printf("Restored backup %s: %d segments, %d files, %s, every checksum right.\n", s.Name, s.Segments, s.Files, humanize.IBytes(uint64(s.Bytes)))
			if len(host.Folders(dir)) > 0 {
				cmd.Println("Put each folder on its host, and start them. Any mirrors then fill themselves.")
				return nil
			} else if password == "" {
				cmd.Println("The password is the one that the cluster had. To set another, restore with " + passwordVariable + ".")
			}
			cmd.Printf("Start it with\n\n  troupe dev --data %s\n\n", shellQuote(dir))
			return nil
		},
	}
	cmd.Flags().StringVar(&place, "from", "", "the folder for backups")
	cmd.Flags().StringVar(&name, "backup", "", "the name of the backup (default the latest)")
	cmd.Flags().StringVar(&dir, "data", "", "the folder to restore into")
	required(cmd, "from", "data")
	return cmd
}
