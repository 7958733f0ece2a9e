//go:build !(linux || windows || darwin || freebsd)

package clinfo

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/clinfo/clinfo/internal/query"
)

func askDrivers(context.Context, Options, []*query.Query) (*Report, error) {
	return nil, fmt.Errorf("drivers cannot be asked on %s: %w", runtime.GOOS, errors.ErrUnsupported)
}
