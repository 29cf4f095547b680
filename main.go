// Command tfstage applies a Terraform or OpenTofu configuration in as many stages as it takes.
package main

import (
	"os"

	"tfstage/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
