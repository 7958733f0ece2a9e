//go:build own

package main

import "github.com/clinfo/clinfo/worker"

func init() { becomeWorker = worker.Main }
