package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"troupe/ops/fdist"
	"troupe/ops/terminal"
)

func fdistCommand() *cobra.Command {
	var dir, address string
	var port int
	cmd := &cobra.Command{
		Use: "fdist --dir DIR", Short: "Serve the files in a folder to gpfdist:// tables", Args: cobra.NoArgs,
		Long: "Serve the files in a folder to gpfdist:// tables.\nIt asks for no password: whoever reaches the port can read the files, and append to them.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if dir == "" {
				return errors.New("name the folder to serve with --dir")
			}
			root, err := os.OpenRoot(dir)
			if err != nil {
				return err
			}
			defer root.Close()
			listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(port)))
			if err != nil {
				return err
			}
			server := &http.Server{Handler: fdist.New(root, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))), ReadHeaderTimeout: time.Minute, IdleTimeout: time.Minute}
			defer context.AfterFunc(cmd.Context(), func() { _ = server.Close() })() // Its clients see that it broke off.
			_, _ = fmt.Fprintf(cmd.OutOrStdout(), "Serving %s at gpfdist://%s/\n", terminal.Printable(dir), listener.Addr())
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&dir, "dir", "d", "", "the folder to serve")
	cmd.Flags().IntVarP(&port, "port", "p", 8080, "the port, or 0 for any that is free")
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1", "the address to listen on")
	return cmd
}
