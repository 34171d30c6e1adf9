package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"troupe/gateway/setting"
)

type configFlags struct {
	target
	reset bool
}

type clusterSetting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Source is "cluster" or "default".
	Source string `json:"source"`
}

func configCommand() *cobra.Command {
	var f configFlags
	cmd := &cobra.Command{
		Use: "config [NAME [VALUE]]", Short: "Show or change the settings with which every session starts", Args: cobra.MaximumNArgs(2),
		Example: "  troupe config\n  troupe config statement_timeout\n  troupe config statement_timeout 5min\n  troupe config --reset statement_timeout",
		RunE:    f.run,
	}
	f.addFlags(cmd)
	cmd.Flags().BoolVar(&f.reset, "reset", false, "give the setting its default again")
	return cmd
}

func (f *configFlags) run(cmd *cobra.Command, args []string) error {
	if f.reset && len(args) != 1 {
		return errors.New("--reset takes a name, and no value")
	}
	ctx := cmd.Context()
	conn, err := f.connect(ctx)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	if f.reset || len(args) == 2 {
		if err := execute(ctx, conn, alterSystem(args)); err != nil {
			return err
		}
	}
	set, err := fetch[clusterSetting](ctx, conn, "select name, setting, 'cluster' from pg_catalog.troupe_settings")
	if err != nil {
		return err
	}
	all := withDefaults(set)
	if len(args) > 0 {
		if all = slices.DeleteFunc(all, func(s clusterSetting) bool { return !strings.EqualFold(s.Name, args[0]) }); len(all) == 0 && !f.reset {
			return setting.Unknown(args[0])
		}
	}
	if f.json {
		return printJSON(cmd, all)
	}
	rows := [][]string{{"NAME", "VALUE", "SOURCE"}}
	for _, s := range all {
		rows = append(rows, []string{s.Name, s.Value, s.Source})
	}
	if cmd.Print(table("", rows)); f.reset || len(args) == 2 {
		cmd.Println("Sessions that start from now on have it.")
	}
	return nil
}

func alterSystem(args []string) string {
	name := pgx.Identifier(strings.Split(strings.ToLower(args[0]), ".")).Sanitize()
	if len(args) == 1 {
		return "alter system reset " + name
	}
	values := args[1:]
	if strings.EqualFold(args[0], "search_path") {
		values = trimmed(strings.Split(strings.ReplaceAll(args[1], `"`, ""), ","))
	}
	var quoted []string
	for _, value := range values {
		quoted = append(quoted, quoteLiteral(value))
	}
	return fmt.Sprintf("alter system set %s = %s", name, strings.Join(quoted, ", "))
}

func withDefaults(set []clusterSetting) []clusterSetting {
	all := slices.Clone(set)
	for name, value := range setting.Defaults() {
		if !slices.ContainsFunc(set, func(s clusterSetting) bool { return s.Name == name }) {
			all = append(all, clusterSetting{name, value, "default"})
		}
	}
	slices.SortFunc(all, func(a, b clusterSetting) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
