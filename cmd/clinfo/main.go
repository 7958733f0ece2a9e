// Command clinfo prints the OpenCL platforms and devices of a machine.
package main

import (
	"os"

	"github.com/clinfo/clinfo/internal/cli"
)

func main() { os.Exit(cli.Main()) }
