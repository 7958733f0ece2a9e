//go:build !((linux || windows || darwin || freebsd) && !android && !ios && (amd64 || arm64 || (linux && (riscv64 || ppc64le))))

package worker

func serveIfAsked() {}
