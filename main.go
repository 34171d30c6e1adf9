// Troupe is a massively parallel analytical database that speaks PostgreSQL.
package main

import (
	"os"

	"troupe/ops/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr)) }
